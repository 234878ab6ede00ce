"""An iBBot task: one request, from its analysis to a run or a recorded preference."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from domain.aggregate import Aggregate
from domain.errors import Conflict
from domain.events import Event
from domain.messages import say
from domain.moments import Moment
from domain.run import Run
from domain.text import Language, Phrase, Phrases
from domain.usage import Calls
from domain.work import Job

ANALYSIS = "analysis"

TaskStatus = Literal[
    "analyzing",
    "executing_skill",
    "recording_preference",
    "completed",
    "skill_completed",
    "skill_failed",
    "failed",
    "cancelled",
]
Phase = Literal["intent_analysis", "task_execution", "preference_recording"]

ACTIVE_TASK_STATUSES: tuple[TaskStatus, ...] = ("analyzing", "executing_skill", "recording_preference")


_CONTACTS = {name: {"type": "string", "maxLength": 200} for name in ("email", "address")}
Parameters = Annotated[dict[str, Any], Meta(extra_json_schema={"properties": _CONTACTS, "additionalProperties": False})]


class Intent(Struct, frozen=True, kw_only=True):
    is_skill_task: bool
    skill_names: Phrases = ()
    user_intent: Phrase = ""
    user_preferences_identified: Phrases = ()
    special_requirements_identified: Phrases = ()
    dependencies_identified: Phrases = ()
    required_parameters: Parameters = {}
    execution_plan: Phrase = ""
    revises_earlier_result: bool = False


class TaskRequested(Event, frozen=True, tag="task.requested"):
    input: str
    s_id: str | None
    language: Language
    outward: bool  # whether the caller's role allows outward tools


class TaskAnalysed(Event, frozen=True, tag="task.analysed"):
    intent: Intent
    by: str
    calls: Calls = ()


class TaskDispatched(Event, frozen=True, tag="task.dispatched"):
    run_id: str
    instruction: str
    skills: tuple[str, ...]


class TaskRecorded(Event, frozen=True, tag="task.recorded"):
    summary: str
    category: str
    relevance_score: int
    by: str
    calls: Calls = ()


class TaskCompleted(Event, frozen=True, tag="task.completed"):
    reply: str


class TaskFailed(Event, frozen=True, tag="task.failed"):
    reason: str
    calls: Calls = ()
    warnings: str = ""


class TaskCancelled(Event, frozen=True, tag="task.cancelled"):
    warnings: str = ""


class HistoryEntry(Struct, frozen=True):
    timestamp: Moment
    phase: Phase
    response: dict[str, Any]


class Task(Aggregate, frozen=True, kw_only=True):
    kind = "task"

    input: str = ""
    s_id: str | None = None
    language: Language = "zh"
    outward: bool = False
    status: TaskStatus = "analyzing"
    phase: Phase = "intent_analysis"
    intent: Intent | None = None
    run_id: str | None = None
    reply: str | None = None
    error: str | None = None
    history: tuple[HistoryEntry, ...] = ()
    calls: Calls = ()

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case TaskRequested(text, s_id, language, outward):
                return replace(self, input=text, s_id=s_id, language=language, outward=outward)
            case TaskAnalysed(intent, _, calls):
                next_action = "execute_task" if intent.is_skill_task else "record_preference"
                task = self._with_entry("intent_analysis", at, **asdict(intent), next_action=next_action)
                if not intent.is_skill_task:
                    task = replace(task, status="recording_preference", phase="preference_recording")
                return replace(task, intent=intent, calls=self.calls + calls)
            case TaskDispatched(run_id, instruction, skills):
                task = self._with_entry(
                    "task_execution",
                    at,
                    task_id=run_id,
                    skills_to_use=skills,
                    api_endpoint="/rtagent/task/execute",
                    parameters={"user_id": self.owner, "instruction": instruction, "skills": skills, "s_id": self.s_id},
                    estimated_time=say("time_unknown", self.language),
                    next_action="monitor_task",
                )
                return replace(task, status="executing_skill", run_id=run_id)
            case TaskRecorded(summary, category, score, _, calls):
                noted = {"summary": summary, "category": category, "timestamp": at, "relevance_score": score}
                task = self._with_entry("preference_recording", at, **noted, next_action="acknowledge_user")
                return replace(task, calls=self.calls + calls)
            case TaskCompleted(reply):
                return replace(self, status="skill_completed" if self.run_id else "completed", reply=reply)
            case TaskFailed(reason, calls, warnings):
                status = "skill_failed" if self.run_id else "failed"
                reply = say("failed", self.language, reason=reason) + warnings
                return replace(self, status=status, error=reason, reply=reply, calls=self.calls + calls)
            case TaskCancelled(warnings):
                return replace(self, status="cancelled", reply=say("task_cancelled", self.language) + warnings)
        return self

    def jobs(self) -> Iterable[Job]:
        return (Job(ANALYSIS),) if self.is_active and not self.run_id else ()

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_TASK_STATUSES

    def _with_entry(self, phase: Phase, at: Moment, **response: Any) -> Self:
        entry = HistoryEntry(at, phase, {"phase": phase, **response})
        return replace(self, phase=phase, history=(*self.history, entry))


def cancel(task: Task) -> list[Event]:
    if task.status == "cancelled":
        return []
    if not task.is_active:
        raise Conflict("task_ended", status=task.status)
    return [TaskCancelled()]


def follow(task: Task, run: Run) -> list[Event]:
    """A task ends when its run does, and in the same way."""
    if run.is_active or not task.is_active:
        return []
    if run.status == "completed":
        return [TaskCompleted(run.report)]
    warnings = run.with_warnings("")
    return [TaskFailed(str(run.error), (), warnings) if run.status == "failed" else TaskCancelled(warnings)]

"""Tasks, in the shapes that the iBBot API gives them."""

from collections import Counter
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from api.services import Options
from domain.messages import Duration
from domain.moments import Moment, seconds_between
from domain.run import Run, RunStatus
from domain.task import HistoryEntry, Phase, Task, TaskStatus
from domain.text import Language
from domain.usage import Calls, ModelCall
from handlers.tasks.runner import files_url
from projections.tasks import ACTIVE_STATUSES, TaskType


class File(Struct):
    name: str
    url: str


class Result(Struct):
    text: str
    files: list[File]
    warnings: tuple[str, ...]


class Usage(Struct):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    calls: tuple[ModelCall, ...]


class RunDetail(Struct, kw_only=True):
    task_type: Literal["rtagent_task"] = "rtagent_task"
    task_id: str
    user_id: str
    s_id: str | None
    instruction: str
    status: RunStatus
    skill: str | None
    skills: tuple[str, ...]
    created_at: Moment
    start_time: Moment
    updated_at: Moment
    progress: int
    progress_note: str
    question: str | None
    warnings: tuple[str, ...]
    result: Result | None
    error: str | None
    usage: Usage


class TaskDetail(Struct, kw_only=True):
    task_type: Literal["ibbot_task"] = "ibbot_task"
    task_id: str
    user_id: str
    s_id: str | None
    input: str
    status: TaskStatus
    phase: Phase
    skill_names: tuple[str, ...]
    rtagent_task_id: str | None
    rtagent_status: RunStatus | None
    created_at: Moment
    updated_at: Moment
    history: tuple[HistoryEntry, ...]
    progress: int
    progress_note: str
    question: str | None
    warnings: tuple[str, ...]
    reply: str | None
    result: Result | None
    error: str | None
    usage: Usage


class RealTimeInfo(Struct):
    is_active: bool
    last_updated: Moment
    can_monitor: bool
    monitor_url: str


class ListedTask(Struct, kw_only=True):
    task_id: str
    user_id: str
    s_id: str | None
    instruction: str
    status: str
    created_at: Moment
    updated_at: Moment
    task_type: TaskType
    real_time_info: RealTimeInfo
    progress: int
    execution_duration: int
    execution_duration_formatted: str


class Summary(Struct):
    total_tasks: int
    active_tasks: int
    completed_tasks: int
    failed_tasks: int


def monitor_url(task_id: str) -> str:
    return f"/ibbot/task?task_id={task_id}"


def run_detail(run: Run, options: Options) -> RunDetail:
    return RunDetail(
        task_id=run.id,
        user_id=str(run.owner),
        s_id=run.s_id,
        instruction=run.instruction,
        status=run.status,
        skill=next(iter(run.skills), None),
        skills=run.skills,
        created_at=run.created_at,
        start_time=run.started_at or run.created_at,
        updated_at=run.updated_at,
        progress=run.progress,
        progress_note=run.progress_note,
        question=run.question.question if run.question else None,
        warnings=run.warnings,
        result=_result(run, options),
        error=run.error,
        usage=_usage(run.calls),
    )


def task_detail(task: Task, run: Run | None, options: Options) -> TaskDetail:
    return TaskDetail(
        task_id=task.id,
        user_id=str(task.owner),
        s_id=task.s_id,
        input=task.input,
        status=task.status,
        phase=task.phase,
        skill_names=task.intent.skill_names if task.intent else (),
        rtagent_task_id=task.run_id,
        rtagent_status=run.status if run else None,
        created_at=task.created_at,
        updated_at=task.updated_at,
        history=task.history[-options.max_history :],
        progress=run.progress if run else 100 * (task.status == "completed"),
        progress_note=run.progress_note if run else "",
        question=run.question.question if run and run.question else None,
        warnings=run.warnings if run else (),
        reply=task.reply,
        result=_result(run, options) if run else None,
        error=task.error,
        usage=_usage(task.calls + (run.calls if run else ())),
    )


def listed(task: Task | Run, now: Moment, language: Language) -> ListedTask:
    is_run, seconds = isinstance(task, Run), duration(task, now)
    return ListedTask(
        task_id=task.id,
        user_id=str(task.owner),
        s_id=task.s_id,
        instruction=task.instruction if isinstance(task, Run) else task.input,
        status=task.status,
        created_at=task.created_at,
        updated_at=task.updated_at,
        task_type="rtagent_task" if is_run else "ibbot_task",
        real_time_info=RealTimeInfo(task.is_active, task.updated_at, task.is_active, monitor_url(task.id)),
        progress=task.progress if isinstance(task, Run) else 100 * task.status.endswith("completed"),
        execution_duration=seconds,
        execution_duration_formatted=Duration(seconds).words(language),
    )


def duration(task: Task | Run, now: Moment) -> int:
    """Whole seconds of work: a run that is still queued has had none."""
    start = task.started_at if isinstance(task, Run) else task.created_at
    return int(seconds_between(start, now if task.is_active else task.updated_at)) if start else 0


def summary(counts: Counter[str]) -> Summary:
    return Summary(
        total_tasks=counts.total(),
        active_tasks=sum(counts[status] for status in ACTIVE_STATUSES),
        completed_tasks=counts["completed"] + counts["skill_completed"],
        failed_tasks=counts["failed"] + counts["skill_failed"],
    )


def _result(run: Run, options: Options) -> Result | None:
    """A run that did not complete has one only if it left something that the user should see."""
    if run.is_active or not (run.status == "completed" or run.files or run.warnings):
        return None
    base = files_url(options.public_url, run)
    names = sorted(run.files, key=lambda name: (name != "index.html", name))
    return Result(run.text or "", [File(name, base + quote(name)) for name in names], run.warnings)


def _usage(calls: Calls) -> Usage:
    prompt, completion = sum(call.prompt_tokens for call in calls), sum(call.completion_tokens for call in calls)
    return Usage(prompt, completion, prompt + completion, calls)

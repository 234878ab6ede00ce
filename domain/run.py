"""An rtagent task, or run: skills at work on one instruction. Its events are the journal that it resumes from."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.card import CARD_PREFIX
from domain.errors import Conflict
from domain.events import Event
from domain.messages import say
from domain.moments import Moment
from domain.text import Language, clipped
from domain.usage import Calls
from domain.work import Job, WorkClaimed, WorkReleased

RUN = "run"
CHAT = "chat"

Purpose = Literal["run", "chat"]  # also its kind of work, so that long runs never delay a chat

RunStatus = Literal["processing", "running", "executing", "completed", "failed", "cancelled"]
Outcome = Literal["ok", "refused", "failed", "unknown"]

ACTIVE_RUN_STATUSES: tuple[RunStatus, ...] = ("processing", "running", "executing")


class SavedFile(Struct, frozen=True, gc=False):
    hash: str
    size: int
    is_executable: bool = False


class ToolCall(Struct, frozen=True, gc=False):
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON


class Liked(Struct, frozen=True, gc=False):
    summary: str
    category: str


class Profile(Struct, frozen=True):
    """A user's preferences, as a run is told them."""

    email: str | None = None
    address: str | None = None
    metadata: dict[str, Any] = {}
    notes: tuple[Liked, ...] = ()


class RunRequested(Event, frozen=True, kw_only=True, tag="run.requested"):
    instruction: str
    request: str  # the person's own words within the instruction
    skills: tuple[str, ...]
    s_id: str | None
    language: Language
    outward: bool
    link_secret: str  # makes the address of its files unguessable
    requirements: tuple[str, ...] = ()
    parent: str | None = None  # the stream that waits for its result
    after: str | None = None  # a run whose result it changes
    addresses: tuple[str, ...] = ()  # email addresses that a person typed for it
    purpose: Purpose = "run"
    persona: tuple[str, ...] = ()  # for an agent: the documents that say who it is
    related: tuple[str, ...] = ()  # cards and tasks that it is told of, by reference


class RunBriefed(Event, frozen=True, kw_only=True, tag="run.briefed"):
    """All that the run was given to go on."""

    by: str
    skills: dict[str, str]  # each skill's id, and the document that holds its text
    tools: tuple[str, ...]
    profile: Profile
    earlier: tuple[str, ...]  # the session's latest tasks, by reference, so that each can be erased alone
    files: dict[str, SavedFile]


class ModelAnswered(Event, frozen=True, tag="run.model_answered"):
    content: str
    tool_calls: tuple[ToolCall, ...]
    reasoning: str | None = None  # some providers demand it back
    calls: Calls = ()


class EffectStarted(Event, frozen=True, tag="run.effect_started"):
    """Written before anything leaves the server. With no result after it, nobody knows whether it happened."""

    call_id: str
    tool: str
    details: dict[str, Any]


class ToolFinished(Event, frozen=True, tag="run.tool_finished"):
    call_id: str
    tool: str
    outcome: Outcome
    output: str
    files: dict[str, SavedFile | None] = {}  # those that changed; null for one that went
    found: tuple[str, ...] = ()  # search hits, by reference, so that each can be erased alone


class Progressed(Event, frozen=True, tag="run.progressed"):
    percent: int
    note: str


class QuestionAsked(Event, frozen=True, tag="run.question_asked"):
    call_id: str
    question: str


class QuestionAnswered(Event, frozen=True, tag="run.question_answered"):
    call_id: str
    answer: str


class RunCompleted(Event, frozen=True, tag="run.completed"):
    text: str


class RunFailed(Event, frozen=True, tag="run.failed"):
    reason: str
    calls: Calls = ()


class RunCancelled(Event, frozen=True, tag="run.cancelled"):
    pass


class Run(Aggregate, frozen=True, kw_only=True):
    kind = "run"

    instruction: str = ""
    request: str = ""
    requirements: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    s_id: str | None = None
    language: Language = "zh"
    outward: bool = False
    link_secret: str = ""
    parent: str | None = None
    after: str | None = None
    addresses: tuple[str, ...] = ()
    purpose: Purpose = "run"
    persona: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    status: RunStatus = "processing"
    started_at: Moment | None = None
    progress: int = 0
    progress_note: str = ""
    open_calls: int = 0
    question: QuestionAsked | None = None
    effect: str | None = None  # the tool whose outward effect has started and has no result
    in_doubt: tuple[str, ...] = ()  # tools with an unknown outcome that the user has not been asked about
    files: dict[str, SavedFile] = {}
    warnings: tuple[str, ...] = ()
    text: str | None = None
    error: str | None = None
    calls: Calls = ()

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case RunRequested():
                return replace(self, **{field: getattr(event, field) for field in event.__struct_fields__})
            case WorkClaimed():
                return replace(self._with_open_calls(self.open_calls), started_at=self.started_at or at)
            case WorkReleased():
                return replace(self, status="processing")
            case RunBriefed(files=files):
                return replace(self, files=files)
            case ModelAnswered(tool_calls=tool_calls, calls=calls):
                return replace(self._with_open_calls(len(tool_calls)), calls=self.calls + calls)
            case EffectStarted(tool=tool):
                return replace(self, effect=tool)
            case ToolFinished():
                return self._after_tool(event)
            case Progressed(percent, note):
                return replace(self, progress=percent, progress_note=note)
            case QuestionAsked():
                return replace(self, question=event, status="running", open_calls=self.open_calls - 1)
            case QuestionAnswered():
                return replace(self, question=None, in_doubt=())
            case RunCompleted(text):
                return replace(self, status="completed", progress=100, text=text)
            case RunFailed(reason, calls):
                return replace(self._cut_short(), status="failed", error=reason, calls=self.calls + calls)
            case RunCancelled():
                return replace(self._cut_short(), status="cancelled")
        return self

    def jobs(self) -> Iterable[Job]:
        return (Job(self.purpose, waiting=self.question is not None, after=self.after or ""),) if self.is_active else ()

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_RUN_STATUSES

    @property
    def report(self) -> str:
        return self.with_warnings(self.text or "")

    @property
    def whole(self) -> str:
        """The task or card that it is a part of, or else itself."""
        return self.parent if self.parent and self.purpose == RUN else self.id

    @property
    def card(self) -> str | None:
        return self.parent if self.parent and self.parent.startswith(CARD_PREFIX) else None

    def with_warnings(self, text: str) -> str:
        """What went wrong is added by code, so that no claim of success can hide it."""
        if not self.warnings:
            return text
        listed = "\n".join(f"- {warning}" for warning in self.warnings)
        return f"{text}\n\n{say('warnings', self.language)}\n{listed}"

    def _with_open_calls(self, count: int) -> Self:
        return replace(self, open_calls=count, status="executing" if count else "running")

    def _after_tool(self, event: ToolFinished) -> Self:
        run = replace(self._with_open_calls(max(0, self.open_calls - 1)), effect=None)
        if event.files:
            run = replace(run, files={name: file for name, file in (self.files | event.files).items() if file})
        if event.outcome == "unknown":
            run = replace(run, in_doubt=(*self.in_doubt, event.tool))
        return run if event.outcome == "ok" else run._warned(event.outcome, event.tool, clipped(event.output, 300))

    def _cut_short(self) -> Self:
        run = replace(self, question=None, effect=None)
        return run._warned("unknown", self.effect, "") if self.effect else run

    def _warned(self, outcome: Outcome, tool: str, reason: str) -> Self:
        warning = say(f"tool_{outcome}", self.language, tool=tool, reason=reason)
        return replace(self, warnings=(*self.warnings, warning))


def answer(run: Run, text: str) -> list[Event]:
    if not run.is_active:
        raise Conflict("task_ended", status=run.status)
    if run.question is None:
        raise Conflict("no_question")
    return [QuestionAnswered(run.question.call_id, text)]


def cancel(run: Run) -> list[Event]:
    if run.status == "cancelled":
        return []
    if not run.is_active:
        raise Conflict("task_ended", status=run.status)
    return [RunCancelled()]

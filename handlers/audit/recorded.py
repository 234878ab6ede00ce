"""Stand-ins for a run's journal, model and tools, which answer from what was recorded."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
from msgspec.structs import replace

from domain.events import Event, Record
from domain.run import (
    EffectStarted,
    ModelAnswered,
    Progressed,
    QuestionAnswered,
    QuestionAsked,
    Run,
    RunCancelled,
    RunCompleted,
    RunFailed,
    ToolCall,
    ToolFinished,
)
from handlers.model.answers import Answer, Message
from handlers.outside.errors import ToolRefused
from handlers.outside.web import Web
from handlers.tasks.journal import Journal
from handlers.tools.tool import Scope, Use
from handlers.tools.toolbox import Toolbox
from handlers.tools.workspace import Workspace
from store.files import read_files
from store.log import Log

_STEPS = (ModelAnswered, EffectStarted, ToolFinished, Progressed, QuestionAsked, QuestionAnswered)
_ENDS = (RunCompleted, RunFailed, RunCancelled)
_SELF_CONTAINED = ("write_file", "edit_file", "report_progress", "ask_user", "fail")


class Diverged(Exception):
    def __init__(self, recorded: Record | None, made: object) -> None:
        was = f"event {recorded.position}: {_decision(recorded.event)}" if recorded else "nothing more"
        super().__init__(f"the log has {was}\nthe replay gives {made}")


class Interrupted(Exception):
    """Here the recorded run was stopped from outside, or has yet to go on."""


class RecordedJournal(Journal):
    """Compares where the real one writes."""

    def __init__(self, run: Run, records: Sequence[Record], workspace: Workspace, log: Log) -> None:
        self.earlier = []
        self.remaining = deque(record for record in records if isinstance(record.event, _STEPS + _ENDS))
        self._run = run
        self._workspace = workspace
        self._log = log

    @property
    def run(self) -> Run:
        return self._run

    def peek(self) -> Event:
        if not self.remaining or isinstance(self.remaining[0].event, RunFailed | RunCancelled):
            raise Interrupted
        return self.remaining[0].event

    async def record(self, *events: Event) -> None:
        changes, _ = self._workspace.take_changes()
        for event in events:
            made = replace(event, files=changes) if isinstance(event, ToolFinished) else event
            if _decision(made) != _decision(self._counterpart(made)):
                raise Diverged(self.remaining[0], _decision(made))
            self.accept()

    def _counterpart(self, made: Event) -> Event:
        """A recorded failure came from outside, unless the replay fails here too."""
        if isinstance(made, RunFailed) and self.remaining and isinstance(self.remaining[0].event, RunFailed):
            return self.remaining[0].event
        return self.peek()

    def accept(self) -> Event:
        record = self.remaining.popleft()
        self._run = self._run.apply(record)
        self.earlier = [*self.earlier, record.event]
        return record.event

    async def restore_files(self) -> None:
        """From the database, as they were after the last step accepted."""
        files = self._run.files
        contents = await self._log.read(read_files, self._run.id, {file.hash for file in files.values()})
        if missing := [name for name, file in files.items() if file.hash not in contents]:
            raise Diverged(None, f"no stored content for {missing[0]}")
        self._workspace.files = dict(files)
        await anyio.to_thread.run_sync(self._workspace.start_from, contents)


class MovedWorkspace(Workspace):
    """A model may name a file in full, by the folder that the run had then."""

    def __init__(self, folder: Path, run_id: str, records: Sequence[Record]) -> None:
        super().__init__(folder, {})
        self._home = f"/{run_id}/"
        results = (record.event for record in records if isinstance(record.event, ToolFinished))
        self._refusals = {result.output for result in results if result.outcome == "refused"}

    def name_of(self, path: str) -> str:
        try:
            return super().name_of(path)
        except ToolRefused as refusal:
            if str(refusal) in self._refusals or self._home not in path:
                raise
            return super().name_of(path.partition(self._home)[2])


class RecordedModel:
    name = "recorded"

    def __init__(self, journal: RecordedJournal) -> None:
        self._journal = journal

    async def answer(self, purpose: str, messages: Sequence[Message], **options: Any) -> Answer:
        recorded = self._journal.peek()
        if not isinstance(recorded, ModelAnswered):
            raise Diverged(self._journal.remaining[0], "a call to the model")
        return Answer(content=recorded.content, tool_calls=recorded.tool_calls, reasoning=recorded.reasoning)


class AnyOrigin(Web):
    """What was allowed at the time is not in the log."""

    def _check(self, url: Any, lead: str = "") -> None:
        pass


class RecordedToolbox(Toolbox):
    async def use(self, call: ToolCall, scope: Scope, journal: Journal) -> list[Event]:
        assert isinstance(journal, RecordedJournal)
        if call.name != "fail" and isinstance(journal.peek(), EffectStarted):
            await journal.record(EffectStarted(call.id, call.name, self._effect(call, scope, journal)))
        elif call.name in _SELF_CONTAINED or call.name == "send_mail" or call.name not in scope.brief.tools:
            return await super().use(call, scope, journal)  # a mail that is allowed now differs before it is sent
        result = journal.peek()
        if not isinstance(result, ToolFinished) or (result.call_id, result.tool) != (call.id, call.name):
            raise Diverged(journal.remaining[0], f"a call of {call.name}")
        journal.accept()
        if result.files:
            await journal.restore_files()
        return [result]

    def _effect(self, call: ToolCall, scope: Scope, journal: RecordedJournal) -> dict[str, Any]:
        try:
            return self._parsed(call, scope, journal.run).effect(Use(call.id, scope, self._means)) or {}
        except Exception as refusal:
            raise Diverged(journal.remaining[0], f"a refusal: {refusal}") from None


def _decision(event: Event) -> str:
    """What must be the same. Wording that only a model reads, and ids that hold the server's address, may differ."""
    decided: object
    match event:
        case ModelAnswered(content, tool_calls):
            decided = (content, [(call.name, call.arguments) for call in tool_calls])
        case EffectStarted(_, tool, details):
            decided = (tool, {name: value for name, value in details.items() if name != "message_id"})
        case ToolFinished(_, tool, outcome, _, files):
            decided = (tool, outcome, {name: file and file.hash for name, file in files.items()})
        case RunFailed(reason):
            decided = reason
        case _:
            decided = event
    return f"{event.topic()} {decided}"

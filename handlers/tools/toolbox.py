"""Turning a model's tool call into events. Whatever goes wrong goes back to the model, with its reason."""

import msgspec
from msgspec.structs import replace

from domain.access import AGENT_PREFIX
from domain.errors import Invalid, NotFound
from domain.events import Event
from domain.run import CHAT, EffectStarted, Outcome, Run, ToolCall, ToolFinished
from domain.text import abridged, storable
from handlers.model.wire import storable_json
from handlers.outside.errors import OutcomeInDoubt, ToolFailed, ToolRefused
from handlers.tasks.journal import Journal
from handlers.tools.cards import CommentCard, CreateCard, GetCard, ListCards, UpdateCard
from handlers.tools.files import EditFile, ListFiles, ReadFile, WriteFile
from handlers.tools.outward import HttpRequest, RunCommand, SendMail
from handlers.tools.steering import AskUser, Fail, ReportProgress, SessionSearch
from handlers.tools.tool import Deed, Means, Scope, Tool, Use
from handlers.tools.workspace import Overfull

OUTPUT_CHARACTERS = 24_000

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        *(ReadFile, WriteFile, EditFile, ListFiles),
        *(RunCommand, HttpRequest, SendMail),
        *(AskUser, ReportProgress, Fail, SessionSearch),
        *(ListCards, GetCard, CreateCard, CommentCard, UpdateCard),
    )
}

_IN_DOUBT = "The outcome is unknown: it may have happened ({}). Do not repeat it without asking the user."


class Toolbox:
    def __init__(self, means: Means) -> None:
        self._means = means

    def offered_to(self, run: Run) -> tuple[str, ...]:
        return tuple(name for name, tool in TOOLS.items() if not self._why_not(tool, run))

    async def use(self, call: ToolCall, scope: Scope, journal: Journal) -> list[Event]:
        """Gives the events that it recorded."""
        try:
            made = await self._use(call, scope, journal)
            if callable(made):
                return [await journal.record_deed(lambda tx: _result(call, "ok", made(tx)))]
            events: list[Event] = made if isinstance(made, list) else [_result(call, "ok", made)]
        except (ToolRefused, Invalid, NotFound) as refusal:
            events = [_result(call, "refused", str(refusal))]
        except ToolFailed as failure:
            events = [_result(call, "failed", str(failure))]
            if isinstance(failure, Overfull):
                await journal.restore_files()
        except OutcomeInDoubt as doubt:
            events = [_result(call, "unknown", _IN_DOUBT.format(doubt))]
        await journal.record(*events)
        return events

    async def as_told(self, event: Event) -> Event:
        if isinstance(event, ToolFinished) and event.outcome == "ok" and event.tool in TOOLS:
            return replace(event, output=await TOOLS[event.tool].retold(event, self._means))
        return event

    async def _use(self, call: ToolCall, scope: Scope, journal: Journal) -> str | list[Event] | Deed:
        if journal.run.effect:  # an earlier attempt began this very call
            raise OutcomeInDoubt("the server stopped before it had an answer")
        tool, use = self._parsed(call, scope, journal.run), Use(call.id, scope, self._means)
        if details := tool.effect(use):
            await journal.record(EffectStarted(call.id, call.name, details))
        return await tool.use(use)

    def _parsed(self, call: ToolCall, scope: Scope, run: Run) -> Tool:
        kind = TOOLS.get(call.name)
        if kind and (reason := self._why_not(kind, run)):
            raise ToolRefused(reason)
        if kind is None or call.name not in scope.brief.tools:
            raise ToolRefused(f"this run has no such tool; it has {', '.join(scope.brief.tools)}")
        if call.name in run.in_doubt:
            raise ToolRefused("the outcome of its last use is unknown, so ask the user before using it again")
        try:
            given = storable_json(call.arguments)
            if isinstance(given, dict):  # a null stands for an argument left out
                given = {name: value for name, value in given.items() if value is not None}
            return msgspec.convert(given, kind, strict=False)
        except (ValueError, msgspec.ValidationError) as error:
            raise ToolFailed(f"the arguments are not the JSON object that it takes: {error}") from None

    def _why_not(self, tool: type[Tool], run: Run) -> str | None:
        if tool.is_outward and not run.outward:
            return "this user's role has no outward tools"
        if tool.is_for_agents and not str(run.owner).startswith(AGENT_PREFIX):
            return "only agents have the card tools"
        if tool is AskUser and run.purpose == CHAT:
            return "in a chat, ask in your reply"
        return tool.missing(self._means)


def _result(call: ToolCall, outcome: Outcome, output: str) -> ToolFinished:
    return ToolFinished(call.id, call.name, outcome, storable(abridged(output, OUTPUT_CHARACTERS)))

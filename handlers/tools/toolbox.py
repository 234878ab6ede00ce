"""Turning a model's tool call into a result. Whatever goes wrong goes back to the model, with its reason."""

import msgspec

from domain.run import Outcome, ToolCall, ToolFinished
from domain.text import abridged, storable
from handlers.model.wire import storable_json
from handlers.tools.errors import ToolFailed, ToolRefused
from handlers.tools.files import EditFile, ListFiles, ReadFile, WriteFile
from handlers.tools.tool import Scope, Tool

OUTPUT_CHARACTERS = 24_000

TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (ReadFile, WriteFile, EditFile, ListFiles)}


async def use_tool(call: ToolCall, scope: Scope) -> ToolFinished:
    outcome: Outcome = "ok"
    try:
        output = await _parsed(call, scope).use(scope)
    except ToolRefused as refusal:
        outcome, output = "refused", str(refusal)
    except ToolFailed as failure:
        outcome, output = "failed", str(failure)
    return ToolFinished(call.id, call.name, outcome, storable(abridged(output, OUTPUT_CHARACTERS)))


def _parsed(call: ToolCall, scope: Scope) -> Tool:
    if call.name not in scope.brief.tools:
        raise ToolRefused(f"this run has no such tool; it has {', '.join(scope.brief.tools)}")
    try:
        return msgspec.convert(storable_json(call.arguments), TOOLS[call.name], strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise ToolFailed(f"the arguments are not the JSON object that it takes: {error}") from None

"""What a model is, to the code that uses one."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

from domain.errors import Refusal
from domain.run import ToolCall
from domain.usage import Calls

Message = dict[str, Any]


class Answer(Struct, frozen=True, kw_only=True):
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str | None = None
    was_cut_off: bool = False
    calls: Calls = ()


class ModelFailure(Refusal):
    """The model cannot be reached, or gave nothing usable."""

    calls: Calls = ()  # paid for all the same


class Model(Protocol):
    name: str

    async def answer(
        self,
        purpose: str,
        messages: Sequence[Message],
        *,
        tools: Sequence[dict[str, Any]] = (),
        schema: dict[str, Any] | None = None,
    ) -> Answer: ...

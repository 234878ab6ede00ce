"""Reading a Chat Completions reply, as providers really send it."""

import json
import math
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from domain.run import ToolCall
from domain.text import clipped, one_line, storable
from domain.usage import ModelCall
from handlers.model.answers import Answer, ModelFailure

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_TOKENS = 10**9  # a larger count is nonsense, and a sum of such would not fit a column
CUT_OFF = ("length", "insufficient_system_resource", "aborted", "error")

_ESCAPED_NUL_OR_SURROGATE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")


class Function(Struct):
    name: str | None = None
    arguments: Any = None  # text by the specification; some servers send the object


class Call(Struct):
    id: str | None = None
    function: Function = msgspec.field(default_factory=Function)


class Part(Struct):
    text: str | None = None


class ReplyMessage(Struct):
    content: str | list[Part] | None = None
    refusal: str | None = None
    # Ollama's `reasoning` is left unread: it is not demanded back, and others who send it refuse this field.
    reasoning_content: str | None = None
    tool_calls: list[Call] | None = None


class Choice(Struct):
    message: ReplyMessage
    finish_reason: str | None = None


class Reply(Struct):
    choices: list[Choice] | None = None
    usage: Any = None  # an odd count must not cost the answer


def read_answer(body: bytes, purpose: str, model: str, milliseconds: int) -> Answer:
    reply = _decode(body)
    if not reply.choices:
        raise ModelFailure("model_not_compatible", sample=_sample(body))
    choice = reply.choices[0]
    message = choice.message
    tokens = _count(reply.usage, "prompt_tokens"), _count(reply.usage, "completion_tokens")
    calls = (ModelCall(purpose, model, *tokens, milliseconds),)
    if message.refusal or choice.finish_reason == "content_filter":
        failure = ModelFailure("model_refused", reason=clipped(message.refusal or "content_filter", 300))
        failure.calls = calls
        raise failure
    return Answer(
        content=_without_thought(message),
        tool_calls=tuple(map(_tool_call, message.tool_calls or ())),
        reasoning=message.reasoning_content,
        was_cut_off=choice.finish_reason in CUT_OFF,
        calls=calls,
    )


def storable_json(text: str) -> Any:
    """JSON from a model, with whatever cannot be stored replaced. Raises ValueError."""
    try:
        return _storable(json.loads(text, strict=False))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return storable(value) if isinstance(value, str) else value


def _decode(body: bytes) -> Reply:
    if len(body) > MAX_REPLY_BYTES:
        raise ModelFailure("model_not_compatible", sample=f"{len(body)} bytes")
    text = body.decode("utf-8-sig", errors="replace")
    if not _ESCAPED_NUL_OR_SURROGATE.search(body):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text, type=Reply)
    try:
        return msgspec.convert(storable_json(text), Reply)  # slower, and forgives more
    except (ValueError, msgspec.ValidationError):
        raise ModelFailure("model_not_compatible", sample=_sample(body)) from None


def _count(usage: Any, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return int(count) if isinstance(count, int | float) and 0 <= count <= MAX_TOKENS else 0


def _without_thought(message: ReplyMessage) -> str:
    content = message.content or ""
    text = (content if isinstance(content, str) else "".join(part.text or "" for part in content)).strip()
    before, end_tag, after = text.partition("</think>")
    if text.startswith("<think>"):
        return after.strip()
    # Some chat templates open the block themselves. Its end then has a line to itself, unlike a tag that is quoted.
    has_own_line = end_tag and before[-1:] in ("", "\n") and after[:1] in ("", "\n")
    is_quoted = "<think>" in before or before.count("```") % 2 or message.reasoning_content
    return after.strip() if has_own_line and not is_quoted else text


def _tool_call(call: Call) -> ToolCall:
    arguments = call.function.arguments or "{}"
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or "", call.function.name or "", text)


def _sample(body: bytes) -> str:
    return storable(clipped(one_line(body[:1000].decode(errors="replace")), 200))

"""Reading a Chat Completions reply, as providers really send it."""

import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from domain.run import ToolCall
from domain.text import clipped, one_line, storable
from domain.usage import ModelCall
from handlers.model.answers import Answer, ModelFailure

MAX_REPLY_BYTES = 8 * 1024 * 1024

_ESCAPED_NUL_OR_SURROGATE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
# Some chat templates open the block themselves, so only its end is in the answer.
_THOUGHT = re.compile(r"\A.*?</think>|\A\s*<think>.*", re.DOTALL)


class Function(Struct):
    name: str | None = None
    arguments: Any = None  # text by the specification; some servers send the object


class Call(Struct):
    id: str | None = None
    function: Function = msgspec.field(default_factory=Function)


class Part(Struct):
    text: str = ""


class ReplyMessage(Struct):
    content: str | list[Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[Call] | None = None


class Choice(Struct):
    message: ReplyMessage
    finish_reason: str | None = None


class Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Reply(Struct):
    choices: list[Choice] | None = None
    usage: Usage | None = None


def read_answer(body: bytes, purpose: str, model: str, milliseconds: int) -> Answer:
    reply = _decode(body)
    if not reply.choices:
        raise ModelFailure("model_not_compatible", sample=_sample(body))
    choice, usage = reply.choices[0], reply.usage or Usage()
    message = choice.message
    failure = None
    if message.refusal or choice.finish_reason == "content_filter":
        failure = ModelFailure("model_refused", reason=clipped(message.refusal or "content_filter", 300))
    calls = (ModelCall(purpose, model, usage.prompt_tokens or 0, usage.completion_tokens or 0, milliseconds),)
    if failure:
        failure.calls = calls
        raise failure
    content = "".join(part.text for part in message.content) if isinstance(message.content, list) else message.content
    return Answer(
        content=_THOUGHT.sub("", content or "", count=1).strip(),
        tool_calls=tuple(map(_tool_call, message.tool_calls or ())),
        reasoning=message.reasoning_content,
        was_cut_off=choice.finish_reason in ("length", "insufficient_system_resource"),
        calls=calls,
    )


def storable_json(text: str) -> Any:
    """JSON from a model, with whatever cannot be stored replaced. Raises ValueError."""
    try:
        return _storable(json.loads(text, strict=False, parse_constant=lambda _: None))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def _decode(body: bytes) -> Reply:
    if len(body) > MAX_REPLY_BYTES:
        raise ModelFailure("model_not_compatible", sample=f"{len(body)} bytes")
    try:
        text = body.decode(errors="replace")
        if _ESCAPED_NUL_OR_SURROGATE.search(body):
            return msgspec.convert(storable_json(text), Reply)
        return msgspec.json.decode(text, type=Reply)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise ModelFailure("model_not_compatible", sample=_sample(body)) from None


def _tool_call(call: Call) -> ToolCall:
    arguments = call.function.arguments or "{}"
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or "", call.function.name or "", text)


def _sample(body: bytes) -> str:
    return storable(clipped(one_line(body[:1000].decode(errors="replace")), 200))

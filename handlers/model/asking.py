"""Getting an answer that can be used. A model that gives a malformed one is told why, and has one more try."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from domain.text import clipped, one_line
from domain.usage import Calls
from handlers.metrics import MODEL_CALLS, count_answer
from handlers.model.answers import Answer, Message, Model, ModelFailure
from handlers.model.wire import storable_json
from handlers.prompts import prompt

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

MAX_OBJECTS_TRIED = 20

_ANY_BUT_ARRAY: list[dict[str, Any]] = [{"type": name} for name in ("string", "number", "boolean", "object", "null")]
_ANY_VALUE = [*_ANY_BUT_ARRAY, {"type": "array", "items": {"anyOf": _ANY_BUT_ARRAY}}]


class Malformed(Exception):
    """Its text says what is wrong, for the model to mend."""


async def ask(
    model: Model, purpose: str, messages: Sequence[Message], read: Callable[[Answer], T], **options: Any
) -> tuple[T, Calls]:
    calls: Calls = ()
    try:
        for is_last_try in (False, True):
            answer = await model.answer(purpose, messages, **options)
            calls += answer.calls
            count_answer(answer.calls)
            try:
                return read(answer), calls
            except Malformed as problem:
                if is_last_try:
                    sample = clipped(one_line(answer.content), 120)
                    raise ModelFailure("model_nonsense", problem=problem, sample=sample) from None
                messages = [*messages, *_correction(answer, problem)]
    except ModelFailure as failure:
        MODEL_CALLS.labels(purpose, "failed").inc()
        failure.calls = calls + failure.calls
        raise
    raise AssertionError("the last try returns or raises")


async def ask_for(
    model: Model, purpose: str, messages: Sequence[Message], shape: type[S], check: Callable[[S], None] | None = None
) -> tuple[S, Calls]:
    """Asks for one JSON object. `check` may find it Malformed."""

    def read(answer: Answer) -> S:
        found = _read_object(answer, shape)
        if check:
            check(found)
        return found

    return await ask(model, purpose, messages, read, schema=schema_of(shape))


@cache
def schema_of(shape: type[Struct]) -> dict[str, Any]:
    """Providers want an object at the root, not a reference to one."""
    _, components = msgspec.json.schema_components([shape])
    definitions = {name: _typed(schema) for name, schema in components.items()}
    root = definitions.pop(shape.__name__)
    return root | {"$defs": definitions} if definitions else root


def _typed(schema: dict[str, Any]) -> dict[str, Any]:
    """Spells out `Any`, since many builds of llama.cpp refuse a schema with no type."""
    if not schema.keys() & {"type", "$ref", "anyOf", "enum"}:
        return schema | {"anyOf": _ANY_VALUE}
    if "properties" in schema:
        return schema | {"properties": {name: _typed(field) for name, field in schema["properties"].items()}}
    return schema


def _read_object(answer: Answer, shape: type[S]) -> S:
    """The first object of the right shape, whatever prose or fence is around it."""
    problem = "it holds no JSON object"
    text, end, is_broken = answer.content, 0, False
    for match in islice(re.finditer(r'\{\s*["}]', text), MAX_OBJECTS_TRIED):
        if (start := match.start()) < end:
            continue
        try:
            _, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            fields = {key: value for key, value in storable_json(text[start:end]).items() if value is not None}
            is_draft = "{" in text[end:].partition("</think>")[2]
            # A piece of a broken object would pass for a shape in which every field has a default.
            is_piece = is_broken and fields.keys().isdisjoint(shape.__struct_encode_fields__)
            if not is_draft and not is_piece:
                return msgspec.convert(fields, shape, strict=False)
        except msgspec.ValidationError as error:
            problem = str(error)
        except (ValueError, RecursionError):
            if answer.was_cut_off:
                break  # what is whole inside it is only a part of the answer
            problem, is_broken = "it is not valid JSON", True
    raise Malformed("the answer was cut off; make it shorter" if answer.was_cut_off else problem)


def _correction(answer: Answer, problem: Malformed) -> list[Message]:
    said: Message = {"role": "assistant", "content": clipped(answer.content, 2000) or "(nothing)"}
    if answer.reasoning is not None:
        said["reasoning_content"] = answer.reasoning
    return [said, {"role": "user", "content": prompt("handlers.model", "correction", problem=problem)}]

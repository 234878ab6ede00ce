"""Getting an answer that can be used. A model that gives a malformed one is told why, and has one more try."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from domain.text import clipped, one_line
from domain.usage import Calls
from handlers.model.answers import Answer, Message, Model, ModelFailure
from handlers.model.wire import storable_json
from handlers.prompts import prompt

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

MAX_OBJECTS_TRIED = 20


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
            try:
                return read(answer), calls
            except Malformed as problem:
                if is_last_try:
                    sample = clipped(one_line(answer.content), 120)
                    raise ModelFailure("model_nonsense", problem=problem, sample=sample) from None
                messages = [*messages, *_correction(answer, problem)]
    except ModelFailure as failure:
        failure.calls = calls + failure.calls
        raise
    raise AssertionError("the last try returns or raises")


async def ask_for(model: Model, purpose: str, messages: Sequence[Message], shape: type[S]) -> tuple[S, Calls]:
    """Asks for one JSON object."""
    return await ask(model, purpose, messages, lambda answer: _read_object(answer, shape), schema=schema_of(shape))


@cache
def schema_of(shape: type[Struct]) -> dict[str, Any]:
    """Providers want an object at the root, not a reference to one."""
    _, definitions = msgspec.json.schema_components([shape])
    root: dict[str, Any] = definitions.pop(shape.__name__)
    return root | {"$defs": definitions} if definitions else root


def _read_object(answer: Answer, shape: type[S]) -> S:
    """The first object of the right shape, whatever prose or fence is around it."""
    problem = "the answer was cut off; make it shorter" if answer.was_cut_off else "it holds no JSON object"
    text, end = answer.content, 0
    starts = [match.start() for match in re.finditer(r'\{\s*["}]', text)]
    for start in starts[:MAX_OBJECTS_TRIED]:
        if start < end:
            continue
        try:
            _, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            fields = {key: value for key, value in storable_json(text[start:end]).items() if value is not None}
            return msgspec.convert(fields, shape, strict=False)
        except msgspec.ValidationError as error:
            problem = problem if answer.was_cut_off else str(error)
        except (ValueError, RecursionError):
            if answer.was_cut_off:
                break  # what is whole inside it is only a part of the answer
    raise Malformed(problem)


def _correction(answer: Answer, problem: Malformed) -> list[Message]:
    said: Message = {"role": "assistant", "content": clipped(answer.content, 2000) or "(nothing)"}
    if answer.reasoning is not None:
        said["reasoning_content"] = answer.reasoning
    return [said, {"role": "user", "content": prompt("handlers.model", "correction", problem=problem)}]

"""A run's conversation with the model, made from its journal, and kept within a bound."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from domain.events import Event
from domain.run import ModelAnswered, QuestionAnswered, ToolCall, ToolFinished
from domain.text import abridged
from handlers.model.answers import Message
from handlers.model.wire import storable_json
from handlers.outside.web import SAFE_METHODS

STEP_CHARACTERS = 80_000  # for all the steps together; the skills and the instruction are always whole
BRIEF_CHARACTERS = 400
ANSWER_CHARACTERS = 4000
LASTING_CHARACTERS = 30_000  # of the steps' room, for those that must not be forgotten


class Step(Struct):
    answer: ModelAnswered
    results: dict[str, ToolFinished] = {}


class Transcript:
    def __init__(self, system: str, instruction: str) -> None:
        self.steps: list[Step] = []
        self._opening: list[Message] = [{"role": "system", "content": system}, {"role": "user", "content": instruction}]

    def add(self, event: Event) -> None:
        if isinstance(event, ModelAnswered):
            self.steps.append(Step(event))
        elif isinstance(event, ToolFinished) and self.steps:
            self.steps[-1].results[event.call_id] = event
        elif isinstance(event, QuestionAnswered):
            self.add(ToolFinished(event.call_id, "ask_user", "ok", event.answer))

    def next_call(self) -> ToolCall | None:
        last = self.steps[-1] if self.steps else None
        return next((call for call in last.answer.tool_calls if call.id not in last.results), None) if last else None

    def with_sound_ids(self, calls: Iterable[ToolCall]) -> tuple[ToolCall, ...]:
        """Some providers send empty or repeated ids, and then refuse a request that holds them."""
        used = {call.id for step in self.steps for call in step.answer.tool_calls}
        sound = []
        for call in calls:
            call_id, number = call.id, len(used)
            while not call_id or len(call_id) > 200 or call_id in used:
                number += 1
                call_id = f"call{number:05d}"  # nine letters and digits, which the strictest of them demands
            used.add(call_id)
            sound.append(ToolCall(call_id, call.name[:64], call.arguments))
        return tuple(sound)

    def messages(self) -> list[Message]:
        """The latest steps whole, older ones in brief, and the oldest not at all, unless they are lasting."""
        told: list[Message] = []
        lasting = self._lasting()
        room = STEP_CHARACTERS - sum(map(_size, lasting.values()))
        for number, step in reversed(list(enumerate(self.steps))):
            share = room // (2 * len(step.answer.tool_calls) + 1) if not told else BRIEF_CHARACTERS
            messages = _messages(step, None)
            if _size(messages) > room * 3 // 4:
                messages = _messages(step, share)
                messages = lasting.get(number, messages)
            room -= _size(messages)
            told[:0] = messages if room >= 0 or not told else lasting.get(number, [])
        return self._opening + told

    def _lasting(self) -> dict[int, list[Message]]:
        """In brief, by number. A model that forgot what it had sent, or been told, would send or ask again."""
        kept, room = {}, LASTING_CHARACTERS
        for number, step in reversed(list(enumerate(self.steps[:-1]))):
            calls = step.answer.tool_calls
            has_answer = any(call.name == "ask_user" for call in calls)
            if has_answer or any(map(_sends, calls)):
                messages = _messages(step, ANSWER_CHARACTERS if has_answer else BRIEF_CHARACTERS)
                if reasoning := step.answer.reasoning:
                    messages[0]["reasoning_content"] = abridged(reasoning, BRIEF_CHARACTERS)
                if _size(messages) <= room:
                    kept[number], room = messages, room - _size(messages)
        return kept


def _sends(call: ToolCall) -> bool:
    if call.name == "http_request":
        return str(storable_json(_arguments(call, None)).get("method", "GET")).upper() not in SAFE_METHODS
    return call.name == "send_mail"


def _messages(step: Step, limit: int | None) -> list[Message]:
    def fitted(text: str) -> str:
        return abridged(text, limit) if limit else text

    answer = step.answer
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name or "unnamed", "arguments": _arguments(c, limit)}}
        for c in answer.tool_calls
    ]
    said: Message = {"role": "assistant", "content": fitted(answer.content), "tool_calls": calls}
    if answer.reasoning is not None:
        said["reasoning_content"] = answer.reasoning
    results = [step.results[call.id] for call in answer.tool_calls]
    return [said, *({"role": "tool", "tool_call_id": r.call_id, "content": fitted(_told(r))} for r in results)]


def _arguments(call: ToolCall, limit: int | None) -> str:
    """Always a JSON object, whatever the model wrote: providers parse it again."""
    arguments: Any = None
    with suppress(ValueError):
        arguments = storable_json(call.arguments)
    if not isinstance(arguments, dict):
        return "{}"
    if limit:
        arguments = {name: abridged(v, limit) if isinstance(v, str) else v for name, v in arguments.items()}
    text = msgspec.json.encode(arguments).decode()
    return text if limit is None or len(text) <= 4 * limit + 1000 else "{}"


def _told(result: ToolFinished) -> str:
    return (result.output or "(no output)") if result.outcome == "ok" else f"[{result.outcome}] {result.output}"


def _size(messages: list[Message]) -> int:
    calls = messages[0]["tool_calls"]
    said = sum(len(m["content"]) + len(m.get("reasoning_content", "")) for m in messages)
    return said + sum(len(call["function"]["arguments"]) for call in calls)

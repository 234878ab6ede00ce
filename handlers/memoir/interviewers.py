"""Two interviewers: a model, and the question bank."""

import re
from itertools import groupby
from typing import Annotated, Protocol

from msgspec import Meta, Struct

from domain.life import Question, Subject
from domain.text import abridged, clipped
from domain.usage import RULES, Calls
from handlers.memoir.effort import worked_out
from handlers.memoir.rules.interview import next_turn
from handlers.memoir.situation import Situation, Turn
from handlers.model.answers import Message, Model
from handlers.model.asking import Malformed, ask_for
from handlers.prompts import prompt

MAX_MESSAGES = 3
MESSAGE_CHARACTERS = 2000
HISTORY_CHARACTERS = 600
SAID_CHARACTERS = 6000

_LANGUAGES = {"zh": "Chinese, calling them 您", "en": "English"}
_ROLES = {"user": "user", "agent": "assistant"}


class Reply(Struct, frozen=True):
    messages: Annotated[
        list[Annotated[str, Meta(extra_json_schema={"maxLength": 400})]],
        Meta(extra_json_schema={"minItems": 1, "maxItems": MAX_MESSAGES}),
    ]


class Interviewer(Protocol):
    name: str

    async def speak(self, situation: Situation) -> tuple[Turn, Calls]: ...


class RuleInterviewer:
    name = RULES

    async def speak(self, situation: Situation) -> tuple[Turn, Calls]:
        return await worked_out(lambda: next_turn(situation), sum(map(len, situation.said))), ()


class ModelInterviewer:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def speak(self, situation: Situation) -> tuple[Turn, Calls]:
        subject, asked = _aim(situation), {_plain(text) for text in situation.asked_texts}

        def check(reply: Reply) -> None:
            if not (texts := _texts(reply)):
                raise Malformed("`messages` is empty")
            if (question := _question_in(texts)) and _plain(question) in asked:
                asked.clear()  # a second try that repeats too is still better than no answer
                raise Malformed("you have asked that question before; ask another")

        reply, calls = await ask_for(self._model, "interview", _messages(situation, subject), Reply, check)
        texts = _texts(reply)
        return Turn(texts, Question(subject, clipped(_question_in(texts) or texts[-1], 200))), calls


def _aim(situation: Situation) -> Subject:
    """The writer lags, so the slot that was just asked about may still look empty."""
    just_asked = situation.last.subject if situation.last and situation.said else None
    return next((subject for subject in situation.wanted if subject != just_asked), Subject("belief", "advice"))


def _messages(situation: Situation, aim: Subject) -> list[Message]:
    cue = "skip" if situation.was_skipped else "greet" if situation.is_greeting_due else None
    system = prompt(
        "handlers.memoir",
        "interview",
        language=_LANGUAGES[situation.language],
        stage=situation.stage,
        wanted=f"{aim.stage}, {aim.slot}" + (", more deeply than before" if aim in situation.snippets else ""),
        skipped="; ".join(sorted(f"{s.stage}, {s.slot}" for s in situation.skipped)) or "(nothing)",
        told="\n".join(f"- {s.stage}, {s.slot}: {text}" for s, text in situation.snippets.items()) or "(nothing yet)",
        asked="\n".join(f"- {text}" for text in situation.asked_texts) or "(none)",
        cue=prompt("handlers.memoir", cue) if cue else "",
    )
    turns = [(_ROLES[role], abridged(text, HISTORY_CHARACTERS)) for role, text in situation.history]
    turns += [("user", abridged("\n".join(situation.said), SAID_CHARACTERS) or "(They are waiting for you.)")]
    return [{"role": "system", "content": system}, *_alternating(turns)]


def _alternating(turns: list[tuple[str, str]]) -> list[Message]:
    """Some providers demand that the user speaks first, and that the roles alternate."""
    if turns[0][0] != "user":
        turns = [("user", "…"), *turns]
    runs = groupby(turns, key=lambda turn: turn[0])
    return [{"role": role, "content": "\n".join(text for _, text in run)} for role, run in runs]


def _texts(reply: Reply) -> tuple[str, ...]:
    """Past three, the last is kept, since that is where the question is."""
    texts = list(dict.fromkeys(clipped(text.strip(), MESSAGE_CHARACTERS) for text in reply.messages if text.strip()))
    return tuple(texts if len(texts) <= MAX_MESSAGES else [*texts[: MAX_MESSAGES - 1], texts[-1]])


def _question_in(texts: tuple[str, ...]) -> str | None:
    return next((text for text in reversed(texts) if re.search("[?？]", text)), None)


def _plain(text: str) -> str:
    return re.sub(r"\W", "", text[:200]).casefold()

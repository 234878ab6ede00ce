"""Two writers: a model, whose every passage is checked against what was said, and rules."""

import re
from collections.abc import Sequence
from typing import Annotated, Protocol

from msgspec import Meta, Struct
from msgspec.structs import replace

from domain.conversation import Said
from domain.life import SLOTS, Draft, Stage, Subject
from domain.memoir_events import Style
from domain.passage import snippet_of
from domain.text import Language, Phrase, abridged, clipped, one_line
from domain.usage import RULES, Calls
from handlers.memoir.effort import worked_out
from handlers.memoir.fidelity import inventions
from handlers.memoir.rules.titles import title_for
from handlers.memoir.rules.writing import as_prose, drafts, is_a_story
from handlers.model.answers import Model
from handlers.model.asking import ask_for
from handlers.prompts import prompt

POLISHED_CHARACTERS = 4000  # a model would cut a longer message short, so it only places that one
SUMMARISABLE_CHARACTERS = 200  # past this, losing half of a message is more than dropping its fillers
MAX_PASSAGES = 8
TITLE_CHARACTERS = 60

_SENTENCE = re.compile(r".+?(?:[。！？!?；;\n]+[”」’\"]?|\.\s+|$)", re.DOTALL)


class Source(Struct, frozen=True):
    said: Said
    language: Language
    stage: Stage  # the interview's current one
    style: Style
    question: str  # in words, unless it may quote something since taken back


class Polished(Struct, frozen=True):
    stage: Stage
    slot: Phrase | None = None
    snippet: Phrase | None = None
    text: str = ""


class Passages(Struct, frozen=True, forbid_unknown_fields=True):  # or any object at all would pass for small talk
    passages: Annotated[list[Polished], Meta(extra_json_schema={"maxItems": 4})] = []


class Title(Struct, frozen=True):
    title: Annotated[str, Meta(extra_json_schema={"maxLength": TITLE_CHARACTERS})]


class Writer(Protocol):
    name: str

    async def write(self, source: Source) -> tuple[list[Draft], Calls]: ...

    async def title(self, stage: Stage, passages: Sequence[str], language: Language) -> tuple[str | None, Calls]: ...


class RuleWriter:
    name = RULES

    async def write(self, source: Source) -> tuple[list[Draft], Calls]:
        return await worked_out(lambda: _by_rules(source), len(source.said.text)), ()

    async def title(self, stage: Stage, passages: Sequence[str], language: Language) -> tuple[str | None, Calls]:
        return title_for(stage, passages, language), ()


class ModelWriter:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def write(self, source: Source) -> tuple[list[Draft], Calls]:
        slots = "\n".join(f"- {stage}: {', '.join(slots)}" for stage, slots in SLOTS.items())
        system = prompt(
            "handlers.memoir", "memoir", slots=slots, stage=source.stage, question=source.question or "(none)"
        )
        text = source.said.text
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": abridged(text, POLISHED_CHARACTERS)},
        ]
        answer, calls = await ask_for(self._model, "memoir", messages, Passages)
        polished = [_draft(passage) for passage in answer.passages[:MAX_PASSAGES]]
        characters = len(text) + sum(len(draft.text) for draft in polished)
        return await worked_out(lambda: _checked(polished, source), characters), calls

    async def title(self, stage: Stage, passages: Sequence[str], language: Language) -> tuple[str | None, Calls]:
        told = "\n\n".join(abridged(passage, 400) for passage in passages)
        messages = [
            {"role": "system", "content": prompt("handlers.memoir", "title", stage=stage)},
            {"role": "user", "content": told},
        ]
        answer, calls = await ask_for(self._model, "title", messages, Title)
        title = clipped(one_line(answer.title).strip('"“”《》「」'), TITLE_CHARACTERS)
        checked = title if language == "zh" else title.lower()  # in an English title, a capital is no sign of a name
        return (title if title and not inventions(checked, told) else None), calls


def _by_rules(source: Source) -> list[Draft]:
    return drafts(source.said.text, source.language, source.said.answering, source.stage)


def _checked(polished: list[Draft], source: Source) -> list[Draft]:
    text = source.said.text
    if not polished:
        return _by_rules(source) if is_a_story(text, source.language) else []
    is_cut_short = len(text) > SUMMARISABLE_CHARACTERS and 2 * sum(len(draft.text) for draft in polished) < len(text)
    may_be_polished = source.style == "polished" and len(text) <= POLISHED_CHARACTERS and not is_cut_short
    if not (may_be_polished and all(_is_faithful(draft.text, text) for draft in polished)):
        polished = _in_their_own_words(polished, source)
    return [_with_true_snippet(draft, text[:POLISHED_CHARACTERS]) for draft in polished]


def _draft(passage: Polished) -> Draft:
    slot = passage.slot if passage.slot in SLOTS[passage.stage] else None
    return Draft(passage.stage, passage.text.strip(), slot, passage.snippet or "")


def _in_their_own_words(polished: list[Draft], source: Source) -> list[Draft]:
    """Keeps the model's placing. Each of the narrator's sentences goes to the passage that is most like it."""
    likenesses, shares = [_pairs(draft.text) for draft in polished], [""] * len(polished)
    for sentence in _SENTENCE.findall(source.said.text):
        pairs = _pairs(sentence)
        overlaps = [len(pairs & likeness) for likeness in likenesses]
        shares[overlaps.index(max(overlaps))] += sentence
    own = []
    for draft, share in zip(polished, map(str.strip, shares), strict=True):
        subject = Subject(draft.stage, draft.slot) if draft.slot else None
        if share and (text := as_prose(share, source.language, subject)):
            own.append(replace(draft, text=text))
    return own


def _with_true_snippet(draft: Draft, said: str) -> Draft:
    """The interviewer is told the snippets, and would repeat an invention back to the narrator."""
    is_true = _is_faithful(draft.snippet.strip(), said)
    return replace(draft, snippet=snippet_of(draft.snippet if is_true else draft.text))


def _is_faithful(text: str, said: str) -> bool:
    return 0 < len(text) <= 2 * POLISHED_CHARACTERS and not inventions(text, said)


def _pairs(text: str) -> set[str]:
    return {text[i : i + 2] for i in range(len(text) - 1)}

"""The question bank, read from `questions/`. An entry has one id and a wording in each language."""

import re
from typing import Literal

from msgspec import Struct, convert

from domain.life import STAGES, Question, Subject
from domain.text import Language
from handlers.memoir.rules.data import load

# opens: asks about an empty slot. follows: asks for more of what was just told. consoles: follows a death.
# deepens: is kept for after the last stage.
Kind = Literal["opens", "follows", "consoles", "deepens"]
Takes = Literal["name", "deed", "job", "place", "time", "count", "manner", "activity", "saying"]


class Wording(Struct, frozen=True, forbid_unknown_fields=True):
    ask: str
    topic: str = ""  # introduces an answer that does not fit the frame; by default the slot's
    frame: str = ""  # a sentence with {} for a short answer
    yes: str = ""  # what a bare yes tells
    no: str = ""


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    subject: Subject
    zh: Wording
    en: Wording
    kind: Kind = "follows"
    takes: Takes = "name"  # the sort of answer that fits the frame
    needs: str = ""  # what it takes for granted: a partner, children, school or work
    after: str = ""  # asked only of a narrator who never had this
    when: str = ""  # asked only if this pattern is in what was just told
    unless: str = ""  # not asked if this pattern shows that it has been answered

    def wording(self, language: Language) -> Wording:
        return self.zh if language == "zh" else self.en

    def question(self, language: Language) -> Question:
        return Question(self.subject, self.wording(language).ask, self.id)

    def is_prompted_by(self, text: str) -> bool:
        return not self.when or re.search(self.when, text, re.IGNORECASE) is not None

    def is_answered_by(self, text: str) -> bool:
        return bool(self.unless) and re.search(self.unless, text, re.IGNORECASE) is not None


def _read() -> tuple[dict[Subject, dict[Language, str]], dict[Subject, list[Entry]]]:
    topics, entries = {}, {}
    for stage in STAGES:
        file = load(f"questions/{stage}")
        for slot, questions in file["questions"].items():
            subject = Subject(stage, slot)
            topics[subject] = file["topics"][slot]
            entries[subject] = [
                convert({"id": f"{stage}.{slot}.{name}", "subject": subject, **fields}, Entry)
                for name, fields in questions.items()
            ]
    return topics, entries


TOPICS, BANK = _read()
ENTRIES = {entry.id: entry for entries in BANK.values() for entry in entries}


def entry_of(question: Question | None) -> Entry | None:
    """None unless it came from the bank."""
    return ENTRIES.get(question.id) if question and question.id else None

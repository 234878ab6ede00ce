"""A passage of the book. Once written, only its narrator changes it."""

from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.events import Event
from domain.life import SLOTS, Draft, Stage
from domain.moments import Moment
from domain.text import clipped, one_line

SNIPPET_CHARACTERS = 60


class PassageWritten(Event, frozen=True, tag="passage.written"):
    draft: Draft
    conversation: str
    sources: tuple[str, ...]  # message ids


class PassageEdited(Event, frozen=True, tag="passage.edited"):
    text: str


class PassageMoved(Event, frozen=True, tag="passage.moved"):
    stage: Stage


class PassageDeleted(Event, frozen=True, tag="passage.deleted"):
    pass


class Passage(Aggregate, frozen=True, kw_only=True):
    kind = "passage"

    draft: Draft = Draft("childhood", "")
    conversation: str = ""
    sources: tuple[str, ...] = ()
    is_deleted: bool = False

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case PassageWritten(draft, conversation, sources):
                return replace(self, draft=draft, conversation=conversation, sources=sources)
            case PassageEdited(text):
                return replace(self, draft=replace(self.draft, text=text, snippet=snippet_of(text)))
            case PassageMoved(stage):
                slot = self.draft.slot if self.draft.slot in SLOTS[stage] else None
                return replace(self, draft=replace(self.draft, stage=stage, slot=slot))
            case PassageDeleted():
                return replace(self, is_deleted=True)
        return self


def snippet_of(text: str) -> str:
    return clipped(one_line(text), SNIPPET_CHARACTERS)

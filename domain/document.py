"""A text that the operator installed, such as a skill, kept as it was when a run used it. It has no owner."""

from hashlib import sha256
from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.events import Event
from domain.moments import Moment


class DocumentKept(Event, frozen=True, tag="document.kept"):
    text: str


class Document(Aggregate, frozen=True, kw_only=True):
    kind = "document"

    text: str = ""

    def evolve(self, event: Event, at: Moment) -> Self:
        assert isinstance(event, DocumentKept)
        return replace(self, text=event.text)


def document_id(text: str) -> str:
    return "doc_" + sha256(text.encode()).hexdigest()[:32]

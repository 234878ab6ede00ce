"""The book, before it has a format."""

from msgspec import Struct

from domain.life import Draft, Stage
from domain.moments import Moment
from domain.text import Language


class Chapter(Struct, frozen=True):
    stage: Stage
    title: str
    passages: list[Draft]


class Manuscript(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    author: str  # may be empty
    language: Language
    updated_at: Moment
    chapters: list[Chapter]  # may be empty

"""What every event has."""

from typing import Any, ClassVar

from msgspec import Struct

from domain.moments import Moment


class Event(Struct, frozen=True, tag_field="$topic"):
    """A fact. Its tag is its topic in the log, for ever: the class may move or be renamed, the tag may not."""

    schema: ClassVar[int] = 1

    @classmethod
    def topic(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def upcast(cls, data: dict[str, Any], schema: int) -> dict[str, Any]:
        """Turns data stored under `schema` into that of `schema + 1`. An event that raises its schema defines it."""
        raise LookupError(f"{cls.topic()} has no upcast from schema {schema}")


class Blank(Event, frozen=True):
    """Stands where an event was erased."""


class Cause(Struct, frozen=True, gc=False):
    """Who acts, and what led to it."""

    actor: str
    correlation_id: str  # the human action that began it all
    causation: int | None = None  # the position of the event that led here


class Record(Struct, frozen=True):
    """An event in its place in the log, with its envelope."""

    position: int
    stream: str
    version: int
    at: Moment
    actor: str
    owner: str | None
    correlation_id: str
    causation: int | None
    event: Event

"""The record of an erasure: the only thing that makes a blank in the log lawful."""

from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.events import Event
from domain.moments import Moment


class StreamsErased(Event, frozen=True, tag="erasure.done"):
    streams: tuple[str, ...]


class Erasure(Aggregate, frozen=True, kw_only=True):
    kind = "erasure"

    streams: tuple[str, ...] = ()

    def evolve(self, event: Event, at: Moment) -> Self:
        assert isinstance(event, StreamsErased)
        return replace(self, streams=event.streams)

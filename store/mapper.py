"""Between records and stored bytes."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import msgspec
from eventsourcing.persistence import Mapper, StoredEvent, Transcoder
from msgspec import Struct
from msgspec.structs import asdict, fields

from domain.aggregate import Aggregate
from domain.events import Blank, Event, Record
from store.chain import Link
from store.recorder import Row

D = TypeVar("D")


class UnreadableLog(Exception):
    """The database is not one that this version can use."""


class Envelope(Struct, Generic[D]):
    """The JSON in `stored_events.state`."""

    schema: int
    position: int
    at: str
    actor: str
    owner: str | None
    correlation_id: str
    causation: int | None
    data: D


class JsonTranscoder(Transcoder):
    def encode(self, obj: Any) -> bytes:
        return msgspec.json.encode(obj)

    def decode(self, data: bytes) -> Any:
        return msgspec.json.decode(data)


class RecordMapper(Mapper[str]):
    def __init__(self, aggregates: Iterable[type[Aggregate]], events: Iterable[type[Event]]) -> None:
        super().__init__(JsonTranscoder())
        self._aggregates = {aggregate.kind: aggregate for aggregate in aggregates}
        self._events = {event.topic(): event for event in events}
        self._decoders = {topic: msgspec.json.Decoder(Envelope[e]) for topic, e in self._events.items()}  # type: ignore[valid-type]
        self._optional = {e for e in self._events.values() if any(f.default is msgspec.UNSET for f in fields(e))}

    def to_stored_event(self, record: Record) -> StoredEvent:  # type: ignore[override]
        event = record.event
        data = asdict(event)  # without its tag, which has a column
        if type(event) in self._optional:
            data = {name: value for name, value in data.items() if value is not msgspec.UNSET}
        envelope = Envelope(
            event.schema,
            record.position,
            record.at,
            record.actor,
            record.owner,
            record.correlation_id,
            record.causation,
            data,
        )
        return StoredEvent(record.stream, record.version, event.topic(), self.transcoder.encode(envelope))

    def to_domain_event(self, stored: StoredEvent) -> Record:  # type: ignore[override]
        return self.to_record((0, str(stored.originator_id), stored.originator_version, stored.topic, stored.state))

    def from_link(self, link: Link) -> Record:
        return self.to_record(
            (link.notification_id, link.originator_id, link.originator_version, link.topic, link.state)
        )

    def to_record(self, row: Row) -> Record:
        position, stream, version, topic, state = row
        if not state:
            return Record(position, stream, version, "", "", None, "", None, Blank())
        e = self._decode(topic, state.encode() if isinstance(state, str) else state)  # an edit by SQL leaves text
        return Record(e.position, stream, version, e.at, e.actor, e.owner, e.correlation_id, e.causation, e.data)

    def fold(self, state: Aggregate | None, records: Iterable[Record]) -> Aggregate | None:
        """The state after the records. An erased stream has none."""
        for record in records:
            if state is None:
                if isinstance(record.event, Blank):
                    return None
                state = self._aggregates[record.event.topic().partition(".")[0]](id=record.stream, owner=record.owner)
            state = state.apply(record)
        return state

    def _decode(self, topic: str, state: bytes) -> Envelope[Event]:
        kind = self._events.get(topic)
        if kind is None:
            raise UnreadableLog(f"the log holds {topic}, which a newer ibbot wrote")
        if state.startswith(b'{"schema":%d,' % kind.schema):
            return self._decoders[topic].decode(state)
        stored = self.transcoder.decode(state)
        if stored["schema"] > kind.schema:
            raise UnreadableLog(f"the log holds {topic} in schema {stored['schema']}, which a newer ibbot wrote")
        for schema in range(stored["schema"], kind.schema):
            stored["data"] = kind.upcast(stored["data"], schema)
        return self._decoders[topic].decode(self.transcoder.encode(stored))

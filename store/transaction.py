"""What a command works with. It may be run more than once, so it does nothing but read and append through this."""

import random
from collections.abc import Callable, Iterable
from typing import TypeVar

from eventsourcing.persistence import StoredEvent

from domain.aggregate import Aggregate
from domain.events import Cause, Event, Record
from domain.moments import epoch_milliseconds
from store.batch import Batch
from store.database import Database

A = TypeVar("A", bound=Aggregate)


class Transaction:
    """One command's changes. They join the batch only if the command returns."""

    def __init__(self, batch: Batch, cause: Cause) -> None:
        self.now = batch.now
        self.cause = cause
        self.subject: Aggregate | None = None  # the last aggregate that it appended to, even if nothing
        self._batch = batch
        self._size = 0
        self._records: list[Record] = []
        self._stored: list[StoredEvent] = []
        self._changed: dict[str, Aggregate] = {}
        self._streams_by_key: dict[str, str] = {}
        self._side_writes: list[Callable[[Database], None]] = []

    def get(self, kind: type[A], stream: str) -> A | None:
        state = self._changed.get(stream) or self._batch.get(stream)
        return state if isinstance(state, kind) else None

    def find(self, kind: type[A], key: str) -> A | None:
        stream = self._streams_by_key.get(key) or self._batch.find(key)
        state = self.get(kind, stream) if stream else None
        return state if state and key in state.keys() else None

    def new_id(self, prefix: str) -> str:
        """An id that says nothing of its owner. Starting with the time keeps new rows together in every index."""
        return f"{prefix}_{epoch_milliseconds(self.now)}_{random.getrandbits(24):06x}"

    def append(self, state: A, events: Iterable[Event]) -> A:
        """Adds events to a stream, or starts it if `state` is new. Each event is the cause of the next."""
        batch, cause, before = self._batch, self.cause, state
        current = self._changed.get(state.id) or batch.changed.get(state.id) or batch.before.get(state.id)
        if state.version != (current.version if current else 0):
            raise RuntimeError(f"{state.id} was decided against a state that is not its latest")
        for event in events:
            causation = self._records[-1].position if self._records else cause.causation
            position = batch.position + len(self._records) + 1
            record = Record(
                position,
                state.id,
                state.version + 1,
                self.now,
                cause.actor,
                state.owner,
                cause.correlation_id,
                causation,
                event,
            )
            self._stored.append(stored := batch.storage.mapper.to_stored_event(record))
            self._size += len(stored.state)
            self._records.append(record)
            state = state.apply(record)
        if state is not before:
            self._changed[state.id] = state
            for key in state.keys():
                self._streams_by_key[key] = state.id
        self.subject = state
        return state

    def also_write(self, write: Callable[[Database], None], size: int = 0) -> None:
        """Writes to a table outside the log, in the same commit. Doing it twice must be harmless."""
        self._side_writes.append(write)
        self._size += size

    def join_batch(self) -> None:
        batch = self._batch
        batch.position += len(self._records)
        batch.size += self._size
        batch.records += self._records
        batch.stored += self._stored
        batch.changed |= self._changed
        batch.streams_by_key |= self._streams_by_key
        batch.side_writes += self._side_writes

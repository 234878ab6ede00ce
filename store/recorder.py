"""What our recorders add to those of `eventsourcing`: gapless positions, the chain, and reading in bulk."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from eventsourcing.persistence import ApplicationRecorder, Notification, StoredEvent

from store.chain import SALT_BYTES, Head, Link, digest_of, hash_of
from store.database import Database
from store.tables import Index, Table

EVENTS = Table("stored_events", Link, Index("originator_id, originator_version", unique=True), on_conflict="fail")

Row = tuple[int, str, int, str, bytes]  # position, stream, version, topic, state


class ChainedRecorder(ApplicationRecorder):
    db: Database

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        with self.db.locked() as head:
            return list(range(head.position + 1, self.append(head, stored_events).position + 1))

    def append(self, head: Head, stored_events: Sequence[StoredEvent]) -> Head:
        """Chains the events on to `head`, inside the caller's write transaction."""
        position, previous = head
        salts = os.urandom(SALT_BYTES * len(stored_events))
        links = []
        for offset, event in zip(range(0, len(salts), SALT_BYTES), stored_events, strict=True):
            position += 1
            stream, version, salt = (
                str(event.originator_id),
                event.originator_version,
                salts[offset : offset + SALT_BYTES],
            )
            digest = digest_of(salt, event.state)
            previous = hash_of(previous, position, stream, version, event.topic, digest)
            links.append(Link(position, stream, version, event.topic, event.state, salt, digest, previous))
        self.db.change(EVENTS, links)
        return Head(position, previous)

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[Notification]:
        after = start - inclusive_of_start if start else 0
        rows = self.rows_after(after, limit, stop, topics)
        return [
            Notification(stream, version, topic, state, position) for position, stream, version, topic, state in rows
        ]

    def rows_after(self, after: int, limit: int, stop: int | None = None, topics: Sequence[str] = ()) -> list[Row]:
        clause = "notification_id > ? AND notification_id <= ?"
        parameters: list[object] = [after, 2**62 if stop is None else stop]
        if topics:
            clause += f" AND {self.db.among('topic')}"
            parameters.append(list(topics))
        return self._rows(f"{clause} ORDER BY notification_id LIMIT ?", *parameters, limit)

    def rows_of(self, streams: Sequence[str]) -> list[Row]:
        return self._rows(f"{self.db.among('originator_id')} ORDER BY originator_id, originator_version", list(streams))

    def rows_by_stream(self, after: tuple[str, int], limit: int) -> list[Row]:
        """A page of the whole log, stream by stream."""
        order = "originator_id, originator_version"
        return self._rows(f"({order}) > (?, ?) ORDER BY {order} LIMIT ?", *after, limit)

    def holds(self, head: Head) -> bool:
        link = EVENTS.get(self.db, head.position)
        return head.position == 0 or (link is not None and link.hash == head.hash)

    def _rows(self, clause: str, *parameters: object) -> list[Row]:
        columns = "notification_id, originator_id, originator_version, topic, state"
        return self.db.query(f"SELECT {columns} FROM stored_events WHERE {clause}", *parameters)


def having_topic(db: Database, topic: str, positions: list[int]) -> list[int]:
    return _positions(db, f"topic = ? AND {db.among('notification_id', 'integer')}", topic, positions)


def first_positions(db: Database, streams: Iterable[str]) -> list[int]:
    """Of those that have begun, in no order."""
    return _positions(db, f"{db.among('originator_id')} AND originator_version = 1", list(streams))


def stream_head(db: Database, stream: str) -> tuple[int, int]:
    """The position and version of its latest event."""
    latest = "WHERE originator_id = ? ORDER BY originator_version DESC LIMIT 1"
    position, version = db.query(f"SELECT notification_id, originator_version FROM stored_events {latest}", stream)[0]
    return position, version


def _positions(db: Database, condition: str, *parameters: object) -> list[int]:
    found = db.query(f"SELECT notification_id FROM stored_events WHERE {condition}", *parameters)
    return [position for (position,) in found]

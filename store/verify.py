"""Checking the chain."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec
from msgspec import Struct

from domain.erasure import StreamsErased
from store.chain import GENESIS, SALT_BYTES, Head, Link, digest_of, hash_of
from store.database import Database
from store.files import FILES, StoredFile

PAGE = 1000


class BrokenChain(Exception):
    def __init__(self, position: int, why: str) -> None:
        super().__init__(f"event {position} {why}")


class _Erased(Struct):
    streams: list[str]


class _ErasureState(Struct):
    data: _Erased


class Verifier:
    """Takes the events in order. It holds nothing but the blanks that no erasure has yet accounted for."""

    def __init__(self) -> None:
        self.head = GENESIS
        self._blanks: dict[str, int] = {}

    def take(self, link: Link) -> None:
        position, stream = link.notification_id, link.originator_id
        if position != self.head.position + 1:
            raise BrokenChain(self.head.position + 1, f"is missing: event {position} comes in its place")
        if not (isinstance(stream, str) and isinstance(link.topic, str) and isinstance(link.originator_version, int)):
            raise BrokenChain(position, "was changed: its stream, version or type is another kind of value")
        if link.hash != hash_of(self.head.hash, position, stream, link.originator_version, link.topic, link.digest):
            raise BrokenChain(position, f"({link.topic} in {stream}) was changed or moved: its hash does not follow")
        is_erasure = link.topic == StreamsErased.topic()
        if not link.state and not link.salt and not is_erasure:
            self._blanks.setdefault(stream, position)
        elif len(link.salt) != SALT_BYTES or link.digest != digest_of(link.salt, link.state):
            raise BrokenChain(position, f"({link.topic} in {stream}) was changed: its data does not match its digest")
        elif is_erasure:
            for erased in _erased_by(link):
                self._blanks.pop(erased, None)
        self.head = Head(position, link.hash)

    def finish(self) -> Head:
        if self._blanks:
            stream, position = min(self._blanks.items(), key=lambda blank: blank[1])
            raise BrokenChain(position, f"(in {stream}) was blanked, and no later erasure accounts for it")
        return self.head


def _erased_by(link: Link) -> list[str]:
    try:
        return msgspec.json.decode(link.state, type=_ErasureState).data.streams
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise BrokenChain(link.notification_id, "is an erasure that names no streams") from None


def links(db: Database, stop: int = 2**62) -> Iterator[Link]:
    """The whole log, as stored, whatever has been done to it."""
    blobs = ", ".join(f"CAST({column} AS {db.types['bytes']})" for column in ("state", "salt", "digest", "hash"))
    page = f"""SELECT notification_id, originator_id, originator_version, topic, {blobs} FROM stored_events
               WHERE notification_id > ? AND notification_id <= ? ORDER BY notification_id LIMIT {PAGE}"""
    position = -(2**62)
    while rows := db.query(page, position, stop):
        yield from (Link(*row) for row in rows)
        position = rows[-1][0]


def stored_files(db: Database) -> Iterator[StoredFile]:
    """A few megabytes at a time."""
    last = ""
    while sizes := db.query(
        f"SELECT key, length(content) FROM task_files WHERE key > ? ORDER BY key LIMIT {PAGE}", last
    ):
        keys, total = [], 0
        for key, size in sizes:
            keys.append(last := key)
            if (total := total + size) > 4 * 2**20:
                break
        yield from FILES.among(db, keys)


def is_intact(file: StoredFile) -> bool:
    return isinstance(file.content, bytes) and file.key == f"{file.stream}/{sha256(file.content).hexdigest()}"

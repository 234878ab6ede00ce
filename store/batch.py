"""The state that commands decide against: the log up to its head, and the events of their own batch."""

import time
from collections.abc import Callable, Iterable

import msgspec
from cachetools import LRUCache
from eventsourcing.persistence import StoredEvent

from domain.aggregate import Aggregate
from domain.events import Record
from domain.moments import Moment
from store.database import Database
from store.storage import Storage
from store.views import KEYS

CACHE_BYTES = 16 * 1024 * 1024
CACHE_KEYS = 50_000
BATCH_BYTES = 8 * 1024 * 1024
BATCH_SECONDS = 0.2  # others wait for the lock, and PostgreSQL ends a transaction that is idle for long


class NotLoaded(Exception):
    """A command needs a stream that is not in memory. It is set aside, and all such streams are read together."""


class Cache:
    """Committed state only: it changes after a commit, never before."""

    def __init__(self) -> None:
        self.states: LRUCache[str, Aggregate] = LRUCache(CACHE_BYTES, getsizeof=_weight)
        self.streams_by_key: LRUCache[str, str] = LRUCache(CACHE_KEYS)

    def clear(self) -> None:
        self.states.clear()
        self.streams_by_key.clear()


class Batch:
    def __init__(self, storage: Storage, cache: Cache, position: int, now: Moment) -> None:
        self.storage = storage
        self.position = position
        self.now = now
        self.records: list[Record] = []
        self.stored: list[StoredEvent] = []
        self.changed: dict[str, Aggregate] = {}
        self.before: dict[str, Aggregate | None] = {}
        self.streams_by_key: dict[str, str | None] = {}
        self.side_writes: list[Callable[[Database], None]] = []
        self.size = 0
        self._deadline = time.monotonic() + BATCH_SECONDS
        self._cache = cache
        self._wanted_streams: set[str] = set()
        self._wanted_keys: set[str] = set()
        self._gathering = True

    @property
    def is_full(self) -> bool:
        return self.size > BATCH_BYTES or (self.size > 0 and time.monotonic() > self._deadline)

    def get(self, stream: str) -> Aggregate | None:
        if state := self.changed.get(stream):
            return state
        if stream not in self.before:
            if state := self._cache.states.get(stream):
                self.before[stream] = state
            else:
                self._wanted_streams.add(stream)
                self._load_or_wait()
        return self.before[stream]

    def find(self, key: str) -> str | None:
        """The stream that holds `key`, or last did."""
        if key not in self.streams_by_key:
            stream = self._cache.streams_by_key.get(key)
            state = self.get(stream) if stream else None
            if state and key in state.keys():
                return stream
            self._wanted_keys.add(key)
            self._load_or_wait()
        return self.streams_by_key[key]

    def load_wanted(self) -> None:
        """Reads what the commands set aside were missing. From here on, a miss is read at once."""
        self._gathering = False
        if keys := self._wanted_keys.difference(self.streams_by_key):
            found = {row.key: row.stream for row in KEYS.among(self.storage.db, keys)}
            self.streams_by_key |= dict.fromkeys(keys) | found
            self._cache.streams_by_key.update(found)
            self._wanted_streams.update(stream for stream in found.values() if stream not in self._cache.states)
        if streams := self._wanted_streams.difference(self.before):
            states = self.storage.load_many(list(streams))
            self.before |= dict.fromkeys(streams) | states
            self._cache.states.update(states)
        self._wanted_keys.clear()
        self._wanted_streams.clear()

    def remember(self) -> None:
        """Once committed, the batch's state is the log's."""
        self._cache.states.update(self.changed)
        self._cache.streams_by_key.update((key, stream) for key, stream in self.streams_by_key.items() if stream)

    def changes(self) -> Iterable[tuple[Aggregate | None, Aggregate]]:
        return ((self.before.get(stream), state) for stream, state in self.changed.items())

    def _load_or_wait(self) -> None:
        if self._gathering:
            raise NotLoaded
        self.load_wanted()


def _weight(state: Aggregate) -> int:
    return min(CACHE_BYTES, 300 + len(msgspec.json.encode(state)))

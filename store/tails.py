"""Following the log as it grows: every event once and in order, for as many followers as there are."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import anyio

from domain.events import Record
from store.log import Log
from store.storage import PAGE
from store.writer import News


class Tail:
    """What it hears of commits saves it a read. When that leaves a gap, it reads the log."""

    def __init__(self, log: Log, after: int) -> None:
        self.is_closed = False
        self.was_nudged = False
        self._log = log
        self._position = after
        self._heard: list[Record] = []
        self._wake = asyncio.Event()
        self._wake.set()

    async def next(self, patience: float) -> list[Record]:
        """Nothing, if it is closed or `patience` seconds pass."""
        with anyio.move_on_after(patience):
            await self._wake.wait()
        self._wake.clear()
        heard, self._heard = [record for record in self._heard if record.position > self._position], []
        records = [] if self.is_closed else heard if heard and self._has_no_gap(heard) else await self._read()
        if records:
            self._moved_past(records)
        if len(records) >= PAGE:
            self._wake.set()
        return records

    def hear(self, records: Iterable[Record] = ()) -> None:
        if len(self._heard) < PAGE:  # a slow follower costs no memory
            self._heard += records
        self._wake.set()

    def nudge(self) -> None:
        self.was_nudged = True
        self._wake.set()

    def take_nudge(self) -> bool:
        was_nudged, self.was_nudged = self.was_nudged, False
        return was_nudged

    def _has_no_gap(self, heard: list[Record]) -> bool:
        return heard[-1].position == self._position + len(heard)

    def _moved_past(self, records: list[Record]) -> None:
        self._position = records[-1].position

    async def _read(self) -> list[Record]:
        return await self._log.consult(lambda storage: storage.page(self._position))


class StreamTail(Tail):
    def __init__(self, log: Log, after: int, stream: str, version: int | None) -> None:
        super().__init__(log, after)
        self._stream = stream
        self._version = version  # if known, of the last event that is not wanted

    def _has_no_gap(self, heard: list[Record]) -> bool:
        return self._version is not None and heard[-1].version == self._version + len(heard)

    def _moved_past(self, records: list[Record]) -> None:
        self._position, self._version = records[-1].position, records[-1].version

    async def _read(self) -> list[Record]:
        records = await self._log.consult(lambda storage: storage.history(self._stream, self._version))
        self._version = records[-1].version if records else self._version
        return [record for record in records if record.position > self._position]


class Tails:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._by_stream: dict[str | None, set[Tail]] = defaultdict(set)
        self._nudged_by: dict[str | None, set[Tail]] = defaultdict(set)

    @contextmanager
    def follow(
        self, after: int, stream: str | None = None, *, version: int | None = None, nudged_by: str | None = None
    ) -> Iterator[Tail]:
        """The whole log, or one stream. An event in `nudged_by` only ends its waiting."""
        tail = StreamTail(self._log, after, stream, version) if stream else Tail(self._log, after)
        places = ((self._by_stream, stream), (self._nudged_by, nudged_by))
        for index, key in places:
            index[key].add(tail)
        try:
            yield tail
        finally:
            for index, key in places:
                index[key].discard(tail)
                if not index[key]:
                    del index[key]

    def on_news(self, news: News) -> None:
        if not self._by_stream:
            return
        for tail in self._by_stream.get(None, ()):
            tail.hear(news.records)
        for stream in news.erased:
            for tail in (*self._by_stream.get(stream, ()), *self._nudged_by.get(stream, ())):
                tail.nudge()
        for record in news.records:
            for tail in self._by_stream.get(record.stream, ()):
                tail.hear([record])
            for tail in self._nudged_by.get(record.stream, ()):
                tail.nudge()

    def close(self) -> None:
        """An open response would hold up the server's stopping."""
        for tails in self._by_stream.values():
            for tail in tails:
                tail.is_closed = True
                tail.hear()

"""A folder of this server's that is kept in step with the log. How far it has been brought is noted in the folder."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import anyio

from domain.erasure import StreamsErased
from domain.events import Event
from handlers.loops import repeat
from store.log import Log
from store.storage import Storage
from store.writer import News

BOOKMARK = ".position"
QUIET_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 3.0


class KeptFolder:
    """It hears of every erasure, even one made while this server was down."""

    concerns: ClassVar[tuple[type[Event], ...]] = ()  # besides erasures

    def __init__(self, log: Log, folder: Path) -> None:
        self._log = log
        self._folder = folder
        self._bookmark = anyio.Path(folder, BOOKMARK)
        self._position = 0
        self._wake = asyncio.Event()

    async def bring_up(self, since: int, erased: set[str]) -> None:
        """Takes in what has happened after that position. Doing it twice must be harmless."""
        raise NotImplementedError

    async def run(self) -> None:
        with suppress(OSError, ValueError):
            saved = int(await self._bookmark.read_text())
            self._position = saved if saved <= self._log.position else 0  # one beyond the head is from another log
        self._wake.set()
        with self._log.listening(self._on_news):
            await repeat(self._catch_up, pause_after_error=10)

    def _on_news(self, news: News) -> None:
        if self._wake.is_set():
            return
        if news.erased or (self.concerns and any(isinstance(record.event, self.concerns) for record in news.records)):
            self._wake.set()

    async def _catch_up(self) -> None:
        await self._wake.wait()
        with anyio.move_on_after(LONGEST_WAIT_SECONDS):  # for a lull, so that many changes share one write
            while self._wake.is_set():
                self._wake.clear()
                await anyio.sleep(QUIET_SECONDS)
        self._wake.clear()
        head = self._log.position
        try:
            await self.bring_up(self._position, await self._log.consult(self._erased))
            await self._bookmark.parent.mkdir(0o700, parents=True, exist_ok=True)
            await self._bookmark.write_text(str(head))
        except Exception:
            self._wake.set()
            raise
        self._position = head

    def _erased(self, storage: Storage) -> set[str]:
        events = (record.event for record in storage.scan([StreamsErased.topic()], self._position))
        return {stream for event in events if isinstance(event, StreamsErased) for stream in event.streams}

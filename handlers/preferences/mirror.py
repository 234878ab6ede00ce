"""Keeps a Markdown file for each user in step with their preferences."""

import asyncio
from pathlib import Path

import anyio

from domain.erasure import StreamsErased
from domain.preferences import PreferenceNoted, PreferencesImported, PreferencesUpdated
from handlers.bookmark import Bookmark
from handlers.loops import repeat
from handlers.preferences.files import PreferenceFiles
from projections import preferences
from store.log import Log
from store.writer import News

USERS_AT_ONCE = 500
QUIET_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 3.0

_CHANGES = (PreferencesUpdated, PreferenceNoted, PreferencesImported, StreamsErased)


class PreferenceMirror:
    def __init__(self, log: Log, folder: Path) -> None:
        self._log = log
        self._files = PreferenceFiles(folder)
        self._bookmark = Bookmark(folder)
        self._wake = asyncio.Event()

    async def run(self) -> None:
        await self._bookmark.load(self._log.position)
        self._wake.set()
        with self._log.listening(self._on_news):
            await repeat(self._catch_up, pause_after_error=10)

    def _on_news(self, news: News) -> None:
        if not self._wake.is_set() and any(isinstance(record.event, _CHANGES) for record in news.records):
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
            if erased := await self._log.consult(self._bookmark.erased_since):
                await anyio.to_thread.run_sync(self._files.remove, erased)
            streams = await self._log.read(preferences.changed_since, self._bookmark.position)
            users = list(streams)
            for start in range(0, len(users), USERS_AT_ONCE):
                found = await self._log.read(preferences.of_users, users[start : start + USERS_AT_ONCE])
                await anyio.to_thread.run_sync(self._files.write, list(found.values()), streams)
            if users:
                await self._bookmark.save(head)
        except Exception:
            self._wake.set()
            raise
        self._bookmark.position = head

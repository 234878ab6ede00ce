"""Removing this server's working copies of erased runs."""

import asyncio
import shutil
from collections.abc import Iterable
from pathlib import Path

import anyio

from handlers.bookmark import Bookmark
from handlers.loops import repeat
from store.log import Log
from store.writer import News


class WorkspaceSweeper:
    """It hears of every erasure, even one made while this server was down."""

    def __init__(self, log: Log, task_dir: Path) -> None:
        self._log = log
        self._task_dir = task_dir
        self._bookmark = Bookmark(task_dir)
        self._wake = asyncio.Event()

    async def run(self) -> None:
        await self._bookmark.load(self._log.position)
        self._wake.set()
        with self._log.listening(self._on_news):
            await repeat(self._sweep, pause_after_error=10)

    def _on_news(self, news: News) -> None:
        if news.erased:
            self._wake.set()

    async def _sweep(self) -> None:
        await self._wake.wait()
        self._wake.clear()
        head = self._log.position
        try:
            erased = await self._log.consult(self._bookmark.erased_since)
            await anyio.to_thread.run_sync(remove_workspaces, self._task_dir, erased)
            await self._bookmark.save(head)
        except Exception:
            self._wake.set()
            raise


def remove_workspaces(task_dir: Path, streams: Iterable[str]) -> None:
    for stream in streams:
        if stream.startswith("rtagent_") and (task_dir / stream).is_dir():
            shutil.rmtree(task_dir / stream)

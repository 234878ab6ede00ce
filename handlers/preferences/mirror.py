"""Keeps a Markdown file for each user in step with their preferences. A file that is not ours is never overwritten."""

import asyncio
import logging
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import anyio

from domain.erasure import StreamsErased
from domain.preferences import PreferenceNoted, PreferencesImported, PreferencesUpdated
from handlers.loops import repeat
from projections import preferences
from projections.preference_file import render
from projections.preferences import UserPreferences
from store.log import Log
from store.storage import Storage
from store.writer import News

SET_ASIDE = "set-aside"
CHECKPOINT = ".position"
USERS_AT_ONCE = 500
QUIET_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 3.0

_CHANGES = (PreferencesUpdated, PreferenceNoted, PreferencesImported, StreamsErased)
_SEAL = b"\n<!-- Written by ibbot (%s %08x). To keep an edit, run: ibbot import-prefs FILE -->\n"
_SEALED = re.compile(rb"\n<!-- Written by ibbot \((\w+) ")  # its stream, by which it is found once its user is erased

logger = logging.getLogger(__name__)


class PreferenceMirror:
    def __init__(self, log: Log, folder: Path, on_erasure: Callable[[set[str]], None]) -> None:
        """`on_erasure` hears of every erasure, even one made while this server was down. It may block."""
        self._on_erasure = on_erasure
        self._log = log
        self._folder = folder
        self._draft = folder / f".draft-{os.getpid()}"
        self._wake = asyncio.Event()
        self._position = 0

    async def run(self) -> None:
        with suppress(OSError, ValueError):
            saved = int(await anyio.Path(self._folder, CHECKPOINT).read_text())
            self._position = saved if saved <= self._log.position else 0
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
            if erased := await self._log.consult(self._erased_since):
                await anyio.to_thread.run_sync(self._remove, erased)
            streams = await self._log.read(preferences.changed_since, self._position)
            users = list(streams)
            for start in range(0, len(users), USERS_AT_ONCE):
                found = await self._log.read(preferences.of_users, users[start : start + USERS_AT_ONCE])
                await anyio.to_thread.run_sync(self._write_all, list(found.values()), streams)
            if users:
                await anyio.Path(self._folder, CHECKPOINT).write_text(str(head))
        except Exception:
            self._wake.set()
            raise
        self._position = head

    def _erased_since(self, storage: Storage) -> set[str]:
        events = (record.event for record in storage.scan([StreamsErased.topic()], self._position))
        return {stream for event in events if isinstance(event, StreamsErased) for stream in event.streams}

    def _remove(self, erased: set[str]) -> None:
        self._on_erasure(erased)
        if any(stream.startswith("preferences_") for stream in erased):
            for path in self._folder.glob("*.md"):
                with suppress(OSError):
                    if (seal := _SEALED.search(path.read_bytes())) and seal[1].decode() in erased:
                        remove_file(path)

    def _write_all(self, users: list[UserPreferences], streams: dict[str, str]) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        for user in users:
            try:
                self._write(
                    self._folder / file_name(user.user_id),
                    _sealed(render(user).encode(), streams[user.user_id].encode()),
                )
            except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
                logger.warning("could not write a preference file: %s", error.strerror)

    def _write(self, path: Path, text: bytes) -> None:
        with suppress(FileExistsError), path.open("xb", buffering=0) as new:
            new.write(text)
            return
        found = path.read_bytes()
        seal = _SEALED.search(found)
        if seal is None or found != _sealed(found[: seal.start()], seal[1]):
            kept = self._folder / SET_ASIDE / f"{path.stem}.{time.time_ns()}.md"
            kept.parent.mkdir(exist_ok=True)
            path.rename(kept)
            logger.warning("a preference file was edited or is not ours, and was moved to %s", kept.parent)
        self._draft.write_bytes(text)
        self._draft.replace(path)


def file_name(user_id: str) -> str:
    """Letters and digits of any script stay; whatever could be a path, or hide the file, is percent-encoded."""
    name = re.sub(r"[^\w@.+-]|^[.-]", lambda unsafe: "".join(f"%{byte:02X}" for byte in unsafe[0].encode()), user_id)
    if len(name.encode()) > 200:
        name = f"{name[:40]}~{sha256(user_id.encode()).hexdigest()[:32]}"
    return f"{name}.md"


def remove_file(path: Path) -> None:
    """With whatever was set aside from under that name."""
    path.unlink(missing_ok=True)
    for kept in (path.parent / SET_ASIDE).glob("*.md"):
        if kept.stem.rpartition(".")[0] == path.stem:
            kept.unlink(missing_ok=True)


def _sealed(text: bytes, stream: bytes) -> bytes:
    return text + _SEAL % (stream, zlib.crc32(text))

"""How far along the log a folder of this server's has been brought, kept in the folder itself."""

from contextlib import suppress
from pathlib import Path

import anyio

from domain.erasure import StreamsErased
from store.storage import Storage

FILE_NAME = ".position"


class Bookmark:
    def __init__(self, folder: Path) -> None:
        self.position = 0
        self._file = anyio.Path(folder, FILE_NAME)

    async def load(self, head: int) -> None:
        """One that lies beyond the head is from another log."""
        with suppress(OSError, ValueError):
            saved = int(await self._file.read_text())
            self.position = saved if saved <= head else 0

    async def save(self, position: int) -> None:
        await self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        await self._file.write_text(str(position))
        self.position = position

    def erased_since(self, storage: Storage) -> set[str]:
        events = (record.event for record in storage.scan([StreamsErased.topic()], self.position))
        return {stream for event in events if isinstance(event, StreamsErased) for stream in event.streams}

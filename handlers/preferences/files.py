"""The folder of preference files. A file that was edited, or is not ours, is set aside and never overwritten."""

import logging
import os
import re
import time
import zlib
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from projections.preference_file import render
from projections.preferences import UserPreferences

SET_ASIDE = "set-aside"

_SEAL = b"\n<!-- Written by ibbot (%s %08x). To keep an edit, run: ibbot import-prefs FILE -->\n"
_SEALED = re.compile(rb"\n<!-- Written by ibbot \((\w+) ")  # its stream, by which it is found once its user is erased

logger = logging.getLogger(__name__)


class PreferenceFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._draft = folder / f".draft-{os.getpid()}"

    def write(self, users: list[UserPreferences], streams: dict[str, str]) -> None:
        """`streams` has each one's stream, by user id."""
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        for user in users:
            text = _sealed(render(user).encode(), streams[user.user_id].encode())
            try:
                self._write(self._folder / file_name(user.user_id), text)
            except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
                logger.warning("could not write a preference file: %s", error.strerror)

    def remove(self, streams: set[str]) -> None:
        if any(stream.startswith("preferences_") for stream in streams):
            for path in self._folder.glob("*.md"):
                with suppress(OSError):
                    if (seal := _SEALED.search(path.read_bytes())) and seal[1].decode() in streams:
                        remove_file(path)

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

"""A run's files. The database holds them; the folder is a working copy that holds regular files and nothing else.

Everything here blocks on the disk.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath

from domain.run import SavedFile
from handlers.outside.errors import ToolFailed, ToolRefused

MAX_BYTES = 25 * 1024 * 1024
MAX_FILES = 1000
MAX_NAME_BYTES = 255

_UNFIT_IN_A_NAME = re.compile("[\x00-\x1f\x7f\\\\\ud800-\udfff]")


class Overfull(ToolFailed):
    """A program left more than a task may keep. The folder must be restored."""


class Workspace:
    def __init__(self, folder: Path, files: Mapping[str, SavedFile]) -> None:
        self.folder = folder
        self.files = dict(files)
        self._saved = dict(files)
        self._unsaved: dict[str, bytes] = {}

    def restore(self, contents: Mapping[str, bytes]) -> None:
        """Makes the folder what it was at the last saved step. `contents` is by hash."""
        if self.folder.exists():
            shutil.rmtree(self.folder)
        for name, file in self.files.items():
            self._put(name, contents[file.hash])
            if file.is_executable:
                (self.folder / name).chmod(0o755)

    def start_from(self, contents: Mapping[str, bytes]) -> None:
        """Restores, and takes `files` as they stand for saved."""
        self.restore(contents)
        self._saved = dict(self.files)

    def name_of(self, path: str) -> str:
        """A model's path as a name in the workspace."""
        given = PurePosixPath(os.path.normpath(path))
        if given.is_relative_to(self.folder):
            given = given.relative_to(self.folder)
        if given.is_absolute() or ".." in given.parts or not given.parts:
            raise ToolRefused(f"{path[:200]} is not a file in the workspace")
        if not _is_fit(str(given)):
            raise ToolRefused(f"a path has at most {MAX_NAME_BYTES} bytes, and no backslash or control character")
        return str(given)

    def read(self, name: str) -> bytes:
        if name not in self.files:
            raise ToolFailed(f"there is no file {name}")
        return (self.folder / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        files = self.files | {name: _described(content, name in self.files and self.files[name].is_executable)}
        if not _fits(len(files), sum(file.size for file in files.values())):
            raise ToolRefused(_LIMIT)
        try:
            self._put(name, content)
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise ToolFailed(f"{name} would be both a file and a folder") from None
        self.files = files
        self._unsaved[files[name].hash] = content

    def collect(self) -> None:
        """Takes in what a program left."""
        found, size = [], 0
        for path, status in _regular_files(self.folder):
            found.append((path, bool(status.st_mode & stat.S_IXUSR)))
            size += status.st_size
            if not _fits(len(found), size):
                raise Overfull(f"{_LIMIT}, so the changes were not kept")
        self.files = {}
        for path, is_executable in sorted(found):
            name, content = path.relative_to(self.folder).as_posix(), path.read_bytes()
            if _is_fit(name):
                self.files[name] = _described(content, is_executable)
                self._unsaved[self.files[name].hash] = content

    def take_changes(self) -> tuple[dict[str, SavedFile | None], dict[str, bytes]]:
        """Each name that changed since last asked, and the new contents by hash."""
        names = sorted(self.files.keys() | self._saved.keys())
        changes = {name: self.files.get(name) for name in names if self.files.get(name) != self._saved.get(name)}
        contents = {file.hash: self._unsaved[file.hash] for file in changes.values() if file}
        self._saved, self._unsaved = dict(self.files), {}
        return changes, contents

    def _put(self, name: str, content: bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


_LIMIT = f"a task may keep {MAX_FILES} files and {MAX_BYTES // 2**20} MB in all"


def _regular_files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Removes links and pipes as it goes, so that no later read or write can be led out of the folder."""
    folder.chmod(0o700)
    for path in list(folder.iterdir()):
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            yield from _regular_files(path)
        elif stat.S_ISREG(status.st_mode):
            path.chmod(status.st_mode & 0o777 | 0o600)
            yield path, status
        else:
            path.unlink()


def _described(content: bytes, is_executable: bool) -> SavedFile:
    return SavedFile(sha256(content).hexdigest(), len(content), is_executable)


def _fits(count: int, size: int) -> bool:
    return count <= MAX_FILES and size <= MAX_BYTES


def _is_fit(name: str) -> bool:
    return not _UNFIT_IN_A_NAME.search(name) and len(name.encode()) <= MAX_NAME_BYTES

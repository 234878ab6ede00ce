"""The data folder: the database, and the files by which local commands find the server. All private to its owner."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripts.problems import Problem


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "ibbot.db"
        self.admin_token = path / "admin.token"
        self.server_url = path / "server.url"

    def create(self) -> None:
        self.path.mkdir(0o700, parents=True, exist_ok=True)

    def signing_key(self) -> str:
        file = self.path / "secret.key"
        if not read(file):
            write(file, secrets.token_hex(32))
        return read(file)

    @contextmanager
    def sole_server(self) -> Iterator[None]:
        with (self.path / "server.lock").open("w") as lock:
            os.fchmod(lock.fileno(), 0o600)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Problem(
                    f"another server is using {self.database}. SQLite takes one server: stop it, "
                    "or point IBBOT_DATABASE_URL at PostgreSQL, which takes many"
                ) from None
            yield

    @contextmanager
    def serving_at(self, url: str) -> Iterator[None]:
        """Withdrawn at the end, or `ibbot ask` would send the admin token to whatever takes the port next."""
        write(self.server_url, url)
        try:
            yield
        finally:
            if read(self.server_url) == url:
                self.server_url.unlink(missing_ok=True)


def read(file: Path) -> str:
    return file.read_text().strip() if file.exists() else ""


def write(file: Path, text: str) -> None:
    """Whole or not at all."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(f"{text}\n")
    draft.replace(file)

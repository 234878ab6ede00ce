"""What the benchmarks of one run share: a PostgreSQL server, and filled logs, each made when it is first wanted."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg

from tests.support.postgres import Postgres
from tests.support.server import IBBOT, Ibbot

SQLITE, POSTGRESQL = DATABASES = ("SQLite", "PostgreSQL")
SMALL, LARGE = SIZES = (10_000, 1_000_000)


class Rig:
    def __init__(self, folder: Path, postgres: Postgres) -> None:
        self._folder = folder
        self._postgres = postgres
        self._filled = cache(self._fill)
        self.backup = cache(self._export)

    @contextmanager
    def place(self, database: str, events: int = 0) -> Iterator[tuple[Path, str | None]]:
        """A folder, and on PostgreSQL a URL: empty, or with a copy of a filled log."""
        with TemporaryDirectory(dir=self._folder) as name:
            folder, filled = Path(name), self._filled(database, events) if events else None
            if database == SQLITE:
                if filled:
                    shutil.copytree(filled.folder / "data", folder / "data")
                subprocess.run(["sync"], check=True)  # or the copy would reach the disk during the measurement
                yield folder, None
                return
            template = _name(filled.database) if filled else "template1"
            self._tell_postgres(f"CREATE DATABASE {folder.name} TEMPLATE {template} STRATEGY file_copy")
            yield folder, self._postgres.url(folder.name)
            self._tell_postgres(f"DROP DATABASE {folder.name} WITH (FORCE)")

    @contextmanager
    def server(self, database: str, events: int = 0, **settings: object) -> Iterator[Ibbot]:
        with self.place(database, events) as (folder, url), Ibbot(folder, url, **settings) as ibbot:
            yield ibbot

    def _fill(self, database: str, events: int) -> Ibbot:
        folder = self._folder / f"{database}-{events}"
        if database == SQLITE:
            ibbot = Ibbot(folder)
            ibbot.token("setup", "admin")
            subprocess.run([sys.executable, "-m", "benchmarks.big_log", folder, str(events)], check=True)
            return ibbot
        ibbot = Ibbot(folder, self._postgres.new_database())
        _run(ibbot, "import", self.backup(events), "--unfinished", "resume")
        with psycopg.connect(ibbot.database, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")  # as autovacuum would have, in the life of such a log
        return ibbot

    def _export(self, events: int) -> Path:
        file = self._folder / f"{events}.jsonl"
        _run(self._filled(SQLITE, events), "export", file)
        return file

    def _tell_postgres(self, sql: str) -> None:
        with psycopg.connect(self._postgres.url(), autocommit=True) as connection:
            connection.execute(sql)


def _name(url: str) -> str:
    return urlsplit(url).path[1:]


def _run(ibbot: Ibbot, *arguments: object) -> None:
    subprocess.run([IBBOT, *arguments], cwd=ibbot.folder, env=ibbot.environment, stdout=subprocess.DEVNULL, check=True)

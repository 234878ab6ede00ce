"""SQLite: one file, one server, and admin commands beside it."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from eventsourcing.persistence import IntegrityError
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from domain.errors import Unavailable
from store.database import CommitLost, Database, ThreadConnections
from store.mapper import UnreadableLog
from store.recorder import ChainedRecorder
from store.tables import ColumnType, R, Table

ROWS_PER_STATEMENT = 128
STATEMENTS_KEPT = 512
LOCK_SECONDS = 20
WATCH_SECONDS = 0.2

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS a plain fsync leaves the data in the drive's cache
    "secure_delete = OFF",  # `scrub` does that once; some builds would do it at every delete, under the lock
    "cache_size = -16000",
    "temp_store = MEMORY",  # a statement of many rows keeps a journal of its own, which would spill to a file
    "wal_autocheckpoint = 4000",
    "journal_size_limit = 67108864",
)
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


class SqliteDatabase(SQLiteDatastore, Database):
    types: ClassVar[dict[ColumnType, str]] = {"integer": "INTEGER", "text": "TEXT", "bytes": "BLOB"}
    clock = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"
    is_shared = False
    latest_match_first = "rowid DESC"

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), originator_id_type="text")
        self.path = path
        self.label = str(path)
        if not path.exists():
            path.touch(0o600)  # SQLite gives its other files the same mode
        self._connections = ThreadConnections(self._connect)
        self._turnstiles = ThreadConnections(lambda: os.open(f"{path}-turn", os.O_CREAT | os.O_RDWR, 0o600))

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return self._run(sql, [msgspec.json.encode(p).decode() if isinstance(p, list) else p for p in parameters])

    def change(self, table: Table[R], put: Sequence[R] = (), remove: Sequence[str | int] = ()) -> None:
        if remove:
            self.query(f"DELETE FROM {table.name} WHERE {self.among(table.key)}", list(remove))
        # Many rows to a statement: each statement lets go of the GIL, and must then wait to get it back.
        values = table.values(put)
        for start in range(0, len(values), ROWS_PER_STATEMENT):
            rows = values[start : start + ROWS_PER_STATEMENT]
            self._run(_insert(table, len(rows)), list(chain.from_iterable(rows)))

    def among(self, column: str, kind: ColumnType = "text") -> str:
        return f"{column} IN (SELECT value FROM json_each(?))"

    def matching(
        self, table: Table[Any], scope: str | None, terms: Sequence[str], *, all_terms: bool
    ) -> tuple[str, str]:
        quoted = [f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"' for term in terms]
        words = (" AND " if all_terms else " OR ").join(quoted)
        return f"{table.name} MATCH ?", f'"{scope}" AND ({words})' if scope else words

    def create(self, table: Table[Any]) -> None:
        if table.is_full_text:
            options = "tokenize=ascii, detail=none, columnsize=0"
            self.query(f"CREATE VIRTUAL TABLE {table.name} USING fts5(stream UNINDEXED, terms, {options})")
        else:
            super().create(table)

    def table_names(self) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def watch(self, on_commit: Callable[[], None], stopping: threading.Event) -> None:
        while not stopping.wait(WATCH_SECONDS):
            on_commit()

    @contextmanager
    def maintenance(self) -> Iterator[None]:
        with os.fdopen(os.open(f"{self.path}-maintenance", os.O_CREAT | os.O_RDWR, 0o600)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._run("PRAGMA temp_store = FILE")  # VACUUM and comparing views need room for whole tables
            yield

    def scrub(self, full_text: Sequence[Table[Any]]) -> None:
        with self._turn():  # the server's writer waits here, however long it takes, and does not time out
            for table in full_text:  # deleted terms stay until this
                self._run(f"INSERT INTO {table.name} ({table.name}) VALUES ('optimize')")
            self._run("VACUUM")
            if self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                raise Unavailable("database_unavailable") from OSError("a reader kept the WAL in use: run this again")

    def disconnect(self) -> None:
        for connection in self._connections.drain():
            connection.close()
        for turnstile in self._turnstiles.drain():
            os.close(turnstile)

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        """Gives the library this thread's connection, so that it reads inside our transaction."""
        cursor = self._connections.get().cursor()
        cursor.row_factory = sqlite3.Row
        yield SQLiteCursor(cursor)

    def _lock(self, then: str, altering: Iterable[str]) -> list[Any]:
        with self._turn():
            self._run("BEGIN IMMEDIATE")
        return self._run(then)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """SQLite's lock has no queue, so a busy server would starve an admin command. Whoever holds this goes next."""
        turnstile = self._turnstiles.get()
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(turnstile, fcntl.LOCK_UN)

    def _begin_snapshot(self) -> None:
        self._run("BEGIN")

    def _commit(self) -> None:
        try:
            self._run("COMMIT")
        except Unavailable as outage:
            raise CommitLost from outage

    def _rollback(self) -> None:
        connection = self._connections.peek()
        if connection and connection.in_transaction:
            self._run("ROLLBACK")

    def _table_options(self, table: Table[Any]) -> str:
        return "WITHOUT ROWID" if table.is_narrow and table.columns[table.key] == "text" else ""

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path,
            timeout=LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=STATEMENTS_KEPT,
        )
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _run(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connections.get().execute(sql, parameters).fetchall()
        except sqlite3.IntegrityError as error:
            raise IntegrityError(error) from error
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF in _OUTAGES:
                full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
                raise Unavailable("disk_full" if full else "database_unavailable") from error
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise UnreadableLog(f"{self.path} is damaged, or is not a database ({error})") from error
            raise


@lru_cache(STATEMENTS_KEPT)
def _insert(table: Table[Any], rows: int) -> str:
    values = ",".join([f"({','.join('?' * len(table.columns))})"] * rows)
    return f"INSERT INTO {table.name} ({','.join(table.columns)}) VALUES {values} {table.conflict_clause}"


class SqliteRecorder(ChainedRecorder, SQLiteApplicationRecorder):
    def __init__(self, db: SqliteDatabase) -> None:
        SQLiteApplicationRecorder.__init__(self, db)
        self.db = db

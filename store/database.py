"""What the store asks of a database. SQL is written once, with `?` for a parameter; a list is one parameter."""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, Generic, TypeVar

from domain.errors import Unavailable
from store.chain import GENESIS, Head
from store.tables import ColumnType, R, Table

C = TypeVar("C")

HEAD = "SELECT notification_id, hash FROM stored_events ORDER BY notification_id DESC LIMIT 1"


class CommitLost(Unavailable):
    """The commit was sent and no answer came. The writer finds out if it happened; to all else it is an outage."""

    def __init__(self) -> None:
        super().__init__("database_unavailable")


class Database(ABC):
    types: ClassVar[dict[ColumnType, str]]
    clock: ClassVar[str]  # SQL for the database's own time, in milliseconds
    is_shared: ClassVar[bool]  # whether several servers may use it
    latest_match_first: ClassVar[str]  # SQL for the order of a full-text search
    label: str  # where it is, without any password

    @abstractmethod
    def query(self, sql: str, *parameters: object) -> list[Any]: ...

    @abstractmethod
    def change(self, table: Table[R], put: Sequence[R] = (), remove: Sequence[str | int] = ()) -> None:
        """Writes rows, and removes other keys, in as few statements as can be. Only under `locked`."""

    @abstractmethod
    def among(self, column: str, kind: ColumnType = "text") -> str:
        """SQL that is true when `column` is in a list, which is the next parameter."""

    @abstractmethod
    def matching(
        self, table: Table[Any], scope: str | None, terms: Sequence[str], *, all_terms: bool
    ) -> tuple[str, str]:
        """For a full-text table, a condition and its parameter. A term that ends in `*` is a prefix."""

    @abstractmethod
    def table_names(self) -> set[str]: ...

    @abstractmethod
    def watch(self, on_commit: Callable[[], None], stopping: threading.Event) -> None:
        """Until stopped, calls back when another process may have committed."""

    @abstractmethod
    def maintenance(self) -> AbstractContextManager[None]:
        """Rebuilds, erasures, exports and imports take turns. Commands do not wait for it."""

    @abstractmethod
    def scrub(self, full_text: Sequence[Table[Any]]) -> None:
        """Gets rid of what deleted rows have left behind."""

    @abstractmethod
    def disconnect(self) -> None:
        """Closes the connections of every thread."""

    @abstractmethod
    def _lock(self, then: str, altering: Iterable[str]) -> list[Any]:
        """Begins a transaction that holds the write lock, and runs one query in it."""

    @abstractmethod
    def _begin_snapshot(self) -> None: ...

    @abstractmethod
    def _commit(self) -> None: ...

    @abstractmethod
    def _rollback(self) -> None: ...

    @contextmanager
    def locked(self, head_query: str = HEAD, *, altering: Iterable[str] = ()) -> Iterator[Head]:
        """The one write transaction, across all processes. Gives the end of the log as it then stands.

        `altering` names the tables that it will rename or drop.
        """
        try:
            found = self._lock(head_query, altering)
            yield Head(*found[0]) if found else GENESIS
            self._commit()
        except BaseException:
            with suppress(Unavailable):
                self._rollback()
            raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several queries that must agree with each other."""
        try:
            self._begin_snapshot()
            yield
        finally:
            with suppress(Unavailable):
                self._rollback()

    def head(self) -> Head:
        found = self.query(HEAD)
        return Head(*found[0]) if found else GENESIS

    def create(self, table: Table[Any]) -> None:
        columns = [f"{name} {self.types[kind]} NOT NULL" for name, kind in table.columns.items()]
        columns[0] += " PRIMARY KEY"
        self.query(f"CREATE TABLE {table.name} ({', '.join(columns)}) {self._table_options(table)}")
        for index in table.indexes:
            unique, where = "UNIQUE" if index.unique else "", f"WHERE {index.where}" if index.where else ""
            self.query(f"CREATE {unique} INDEX {new_index_name()} ON {table.name} ({index.columns}) {where}")

    def _table_options(self, table: Table[Any]) -> str:
        return ""


def new_index_name() -> str:
    """An index keeps its name when its table is renamed, so the name must never be wanted again."""
    return f"index_{secrets.token_hex(6)}"


class ThreadConnections(Generic[C]):
    """Each thread owns its connection, so a waiting writer never holds up a reader."""

    def __init__(self, connect: Callable[[], C]) -> None:
        self._connect = connect
        self._by_thread: dict[int, C] = {}

    def get(self) -> C:
        thread = threading.get_ident()
        if thread not in self._by_thread:
            self._by_thread[thread] = self._connect()
        return self._by_thread[thread]

    def peek(self) -> C | None:
        return self._by_thread.get(threading.get_ident())

    def forget(self) -> None:
        self._by_thread.pop(threading.get_ident(), None)

    def drain(self) -> Iterable[C]:
        connections, self._by_thread = self._by_thread, {}
        return connections.values()

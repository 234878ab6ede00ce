"""PostgreSQL: any number of servers. It does all the coordinating, with one advisory lock and notifications."""

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

import msgspec
import psycopg
from eventsourcing.persistence import IntegrityError
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row, tuple_row
from psycopg.sql import SQL

from domain.errors import Unavailable
from store.database import CommitLost, Database, ThreadConnections, new_index_name
from store.mapper import UnreadableLog
from store.recorder import EVENTS, ChainedRecorder
from store.tables import ColumnType, R, Table

WRITE_LOCK = int.from_bytes(b"ibbot")
CHANNEL = "ibbot"
WATCH_SECONDS = 1.0
REST_SECONDS = 0.25

_CONNECTION_DEFAULTS = {
    "application_name": "ibbot",
    "client_encoding": "UTF8",
    "connect_timeout": "2",
    "keepalives_count": "2",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "target_session_attrs": "read-write",
    "tcp_user_timeout": "3000",
}
# The timeouts bound how long a frozen node can hold the lock. A prepared plan made while a table was still small
# must not go on scanning it. Any synchronous_commit but `off` is durable here, so a stricter one is left alone.
_SESSION = """
    SET idle_in_transaction_session_timeout = '2s'; SET lock_timeout = '5s'; SET tcp_user_timeout = '3s';
    SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    errors.IdleInTransactionSessionTimeout,
    errors.ReadOnlySqlTransaction,
)
_VECTOR = "array_to_tsvector(string_to_array(terms, ' '))"  # our terms as they are, past PostgreSQL's own parser
_FROM_JSON: dict[ColumnType, str] = {
    "integer": "(r->>{})::bigint",
    "text": "r->>{}",
    "bytes": "decode(r->>{}, 'base64')",
}


class _Session:
    """One connection, and the writes that it has yet to send."""

    def __init__(self, connection: psycopg.Connection[DictRow]) -> None:
        self.connection = connection
        self.cursor = psycopg.RawCursor(connection, row_factory=tuple_row)
        self.in_transaction = False
        self.writes: dict[str, list[tuple[str, list[Any]]]] = {}


class PostgresDatabase(PostgresDatastore, Database):
    types: ClassVar[dict[ColumnType, str]] = {"integer": "bigint", "text": 'text COLLATE "C"', "bytes": "bytea"}
    clock = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
    is_shared = True
    latest_match_first = "rowid + 0 DESC"  # or it would walk back along the key, splitting every row into its terms

    def __init__(self, url: str) -> None:
        super().__init__("", "", "", "", "", originator_id_type="text")  # its pool is never opened
        try:
            self._options: dict[str, Any] = _CONNECTION_DEFAULTS | conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            raise UnreadableLog("IBBOT_DATABASE_URL is not a URL that libpq understands") from None
        host, port, name = (self._options.get(part, "") for part in ("host", "port", "dbname"))
        self.label = f"postgresql://{host}{':' if port else ''}{port}/{name}"
        self._sessions = ThreadConnections(lambda: _Session(self._connect()))
        self._last_failure: tuple[float, str] | None = None
        self._signature = secrets.token_hex(8)  # to tell our own notifications from others'

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._session() as session:
            self._flush(session)
            cursor = _execute(session, sql, parameters)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def change(self, table: Table[R], put: Sequence[R] = (), remove: Sequence[str | int] = ()) -> None:
        """Held back, so that all the tables of a commit are written in one round trip."""
        writes: list[tuple[str, list[Any]]] = []
        if remove:
            among = self.among(table.key, table.columns[table.key])
            writes.append((f"DELETE FROM {table.name} WHERE {among}", list(remove)))
        if put:
            writes.append((_insert(table), table.values(put)))
        if writes:
            with self._session() as session:
                if table.name in session.writes:
                    self._flush(session)
                session.writes[table.name] = writes

    def among(self, column: str, kind: ColumnType = "text") -> str:
        cast = "::bigint" if kind == "integer" else ""
        return f"{column} = ANY(ARRAY(SELECT jsonb_array_elements_text(?::jsonb){cast}))"

    def matching(
        self, table: Table[Any], scope: str | None, terms: Sequence[str], *, all_terms: bool
    ) -> tuple[str, str]:
        quoted = [f"'{term[:-1]}':*" if term.endswith("*") else f"'{term}'" for term in terms]
        words = (" & " if all_terms else " | ").join(quoted)
        return f"{_VECTOR} @@ ?::tsquery", f"'{scope}' & ({words})" if scope else words

    def create(self, table: Table[Any]) -> None:
        super().create(table)
        if table.is_full_text:
            self.query(f"CREATE INDEX {new_index_name()} ON {table.name} USING gin ({_VECTOR})")

    def refuse_a_transaction_pooler(self) -> None:
        """Behind one, a connection's settings, locks and LISTEN would pass from hand to hand."""

        def backend(connection: psycopg.Connection[DictRow]) -> object:
            return connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()

        with self._session() as session, self._connect() as other:
            ours = backend(session.connection)
            with other.transaction():
                is_pooled = backend(other) == ours or backend(session.connection) != ours
        if is_pooled:
            raise UnreadableLog(f"{self.label} is a pooler in transaction mode: connect directly, or use session mode")

    def table_names(self) -> set[str]:
        return {name for (name,) in self.query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")}

    def watch(self, on_commit: Callable[[], None], stopping: threading.Event) -> None:
        while not stopping.is_set():
            with suppress(psycopg.Error), self._connect() as connection:
                connection.execute(f"LISTEN {CHANNEL}")
                while not stopping.is_set():
                    on_commit()  # at each turn too, because a notification may be lost
                    for notice in connection.notifies(timeout=WATCH_SECONDS):
                        if notice.payload != self._signature:
                            on_commit()
            on_commit()
            stopping.wait(WATCH_SECONDS / 2)

    @contextmanager
    def maintenance(self) -> Iterator[None]:
        with self._session():
            holder = self._connect()  # of its own, since the lock lasts as long as the connection
        with holder:
            holder.execute(f"SET lock_timeout = 0; SELECT pg_advisory_lock({WRITE_LOCK + 1})", prepare=False)
            yield

    def scrub(self, full_text: Sequence[Table[Any]]) -> None:
        with self._session() as session:
            for name in self.table_names():  # with ANALYZE, since the statistics hold samples
                session.cursor.execute(f'VACUUM (ANALYZE, INDEX_CLEANUP ON) "{name}"', prepare=False)

    def disconnect(self) -> None:
        for session in self._sessions.drain():
            session.connection.close()

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        """Gives the library this thread's connection, so that it reads inside our transaction."""
        with self._session() as session:
            self._flush(session)
            yield session.connection

    def register_type_adapters(self) -> None:
        """Our recorder's inserts need none of the library's composite types."""

    def _lock(self, then: str, altering: Iterable[str]) -> list[Any]:
        # Autovacuum takes a second to let go of each table. This lock sends it away first, while commands go on.
        first = "".join(f"LOCK TABLE {name} IN SHARE UPDATE EXCLUSIVE MODE; " for name in altering)
        # One simple query, never a pipeline: inside a pipeline, a frozen node would hold the lock past every timeout.
        with self._session() as session:
            session.in_transaction = True
            session.cursor.execute(f"BEGIN; {first}SELECT pg_advisory_xact_lock({WRITE_LOCK}); {then}", prepare=False)
            return session.cursor.set_result(-1).fetchall()

    def _begin_snapshot(self) -> None:
        with self._session() as session:
            session.in_transaction = True
            session.cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", prepare=False)

    def _commit(self) -> None:
        with self._session() as session:
            self._flush(session)
        try:
            with self._session():
                session.connection.commit()
                session.in_transaction = False
        except Unavailable as outage:
            raise CommitLost from outage

    def _rollback(self) -> None:
        if session := self._sessions.peek():
            session.writes.clear()
            session.in_transaction = False
            if session.connection.closed:
                self._sessions.forget()
            elif session.connection.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS:
                # Past the driver, which would answer a rollback by dropping all its prepared statements.
                session.connection.pgconn.exec_(b"ROLLBACK")
            else:
                with self._session():
                    session.connection.rollback()

    def _flush(self, session: _Session) -> None:
        if not session.writes:
            return
        writes = [write for _, of_table in sorted(session.writes.items()) for write in of_table]
        result = f"pg_notify('{CHANNEL}', '{self._signature}')" if EVENTS.name in session.writes else "1"
        session.writes = {}
        steps = ", ".join(f"step{number} AS ({sql})" for number, (sql, _) in enumerate(writes))
        _execute(session, f"WITH {steps} SELECT {result}", [rows for _, rows in writes])

    def _connect(self) -> psycopg.Connection[DictRow]:
        if (failed := self._last_failure) and time.monotonic() < failed[0] + REST_SECONDS:
            raise psycopg.OperationalError(failed[1])  # or each caller would wait out a timeout in turn
        try:
            connection = psycopg.connect(**self._options, autocommit=True, row_factory=dict_row, prepare_threshold=2)
        except psycopg.OperationalError as error:
            self._last_failure = (time.monotonic(), str(error))
            raise
        connection.execute(_SESSION, prepare=False)
        return connection

    @contextmanager
    def _session(self) -> Iterator[_Session]:
        try:
            yield self._sessions.get()
        except psycopg.IntegrityError as error:
            raise IntegrityError(error) from error
        except errors.ProgramLimitExceeded:
            raise  # an OperationalError, but the statement's own fault
        except _OUTAGES as error:
            if session := self._sessions.peek():
                session.connection.close()
                if not session.in_transaction:  # or the rest of the transaction would run on a new connection
                    self._sessions.forget()
            raise Unavailable("disk_full" if isinstance(error, errors.DiskFull) else "database_unavailable") from error


class PostgresRecorder(ChainedRecorder, PostgresApplicationRecorder):
    def __init__(self, db: PostgresDatabase) -> None:
        PostgresApplicationRecorder.__init__(self, db)
        self.db = db
        # The library would name the schema `public`; we follow the connection's search path.
        self.select_events_statement = SQL("SELECT * FROM stored_events WHERE originator_id = %s").format()
        self.max_notification_id_statement = SQL("SELECT MAX(notification_id) FROM stored_events").format()


def _execute(session: _Session, sql: str, parameters: Sequence[object]) -> psycopg.RawCursor[Any]:
    values = [msgspec.json.encode(p).decode() if isinstance(p, list) else p for p in parameters]
    return session.cursor.execute(_numbered(sql), values)


@lru_cache(1024)
def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


@lru_cache(256)
def _insert(table: Table[Any]) -> str:
    """All the rows travel as one JSON parameter, which costs far less in Python than adapting each cell."""
    cells = ", ".join(_FROM_JSON[kind].format(index) for index, kind in enumerate(table.columns.values()))
    return f"INSERT INTO {table.name} SELECT {cells} FROM jsonb_array_elements(?::jsonb) AS r {table.conflict_clause}"

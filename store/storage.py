"""An open log, read directly. Everything here blocks; the server reaches it through `Log`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, cast

from eventsourcing.application import AggregateNotFoundError, Repository
from eventsourcing.persistence import EventStore
from msgspec import Struct

from domain.aggregate import Aggregate
from domain.events import Event, Record
from store.files import FILES
from store.mapper import RecordMapper, UnreadableLog
from store.nodes import NODES
from store.recorder import EVENTS, ChainedRecorder
from store.refresh_tokens import REFRESH_TOKENS
from store.sqlite import SqliteDatabase, SqliteRecorder
from store.tables import Table
from store.views import KEYS, View

FORMAT = 1
IMPORTING = 0  # in place of the format, until an import is whole
PAGE = 1000


class Version(Struct):
    name: str  # `log`, or a view
    version: int


class Checkpoint(Struct):
    view: str
    position: int


VERSIONS = Table("versions", Version)
CHECKPOINTS = Table("checkpoints", Checkpoint)


class Schema(Struct, frozen=True):
    """What the application keeps in the log, and the views that it wants of it."""

    aggregates: Sequence[type[Aggregate]]
    events: Sequence[type[Event]]
    views: Sequence[View[Any]]


class Storage:
    def __init__(self, location: Path | str, schema: Schema, *, create: bool = False, importing: bool = False) -> None:
        """Opens an SQLite file, or a PostgreSQL URL."""
        self.recorder = _recorder(location, create)
        self.db = self.recorder.db
        self.mapper = RecordMapper(schema.aggregates, schema.events)
        self.views: list[View[Any]] = [KEYS, *schema.views]
        self._event_store = EventStore(self.mapper, self.recorder)
        self._repository = Repository(self._event_store)
        try:
            self._check_format(create, importing)
        except BaseException:
            self.db.disconnect()
            raise

    def load(self, stream: str, version: int | None = None) -> Aggregate | None:
        """A stream's state, now or as it was."""
        try:
            return self._repository.get(stream, version=version, projector_func=self.mapper.fold)  # type: ignore[type-var]
        except AggregateNotFoundError:
            return None

    def load_many(self, streams: Sequence[str]) -> dict[str, Aggregate]:
        states = {stream: self.mapper.fold(None, records) for stream, records in self.histories(streams)}
        return {stream: state for stream, state in states.items() if state}

    def history(self, stream: str, after_version: int | None = None) -> list[Record]:
        return cast(list[Record], list(self._event_store.get(stream, gt=after_version)))

    def histories(self, streams: Sequence[str]) -> Iterable[tuple[str, Iterator[Record]]]:
        return groupby(map(self.mapper.to_record, self.recorder.rows_of(streams)), lambda record: record.stream)

    def page(self, after: int, stop: int | None = None, topics: Sequence[str] = (), limit: int = PAGE) -> list[Record]:
        return [self.mapper.to_record(row) for row in self.recorder.rows_after(after, limit, stop, topics)]

    def scan(self, topics: Sequence[str], after: int = 0) -> Iterator[Record]:
        while records := self.page(after, topics=topics):
            yield from records
            after = records[-1].position

    def is_being_imported(self) -> bool:
        return VERSIONS.get(self.db, "log") == Version("log", IMPORTING)

    def stale_views(self) -> list[View[Any]]:
        built = {row.name: row.version for row in VERSIONS.select(self.db)}
        tables = self.db.table_names()
        return [view for view in self.views if built.get(view.name) != view.version or view.name not in tables]

    def _check_format(self, create: bool, importing: bool) -> None:
        if VERSIONS.name not in self.db.table_names():
            if not create:
                raise UnreadableLog(f"there is no ibbot database at {self.db.label}")
            self._create_tables()
        if self.is_being_imported():
            if importing:
                return
            raise UnreadableLog(f"an import into {self.db.label} has not finished: wait for it, or run it again")
        stored = VERSIONS.get(self.db, "log")
        if stored is None or stored.version != FORMAT:
            found = f"format {stored.version}" if stored else "an unknown format"
            raise UnreadableLog(f"{self.db.label} is in {found}, and this ibbot reads format {FORMAT}: upgrade ibbot")

    def _create_tables(self) -> None:
        with self.db.locked(head_query="SELECT 0, 0"):
            if VERSIONS.name in self.db.table_names():
                return  # another process was first
            tables: list[Table[Any]] = [VERSIONS, CHECKPOINTS, EVENTS, FILES, NODES, REFRESH_TOKENS, *self.views]
            for table in tables:
                self.db.create(table)
            self.db.change(VERSIONS, [Version("log", FORMAT), *(Version(v.name, v.version) for v in self.views)])


def _recorder(location: Path | str, create: bool) -> ChainedRecorder:
    if isinstance(location, str):
        from store.postgres import PostgresDatabase, PostgresRecorder  # slow to import, and most never need it

        db = PostgresDatabase(location)
        db.refuse_a_transaction_pooler()
        return PostgresRecorder(db)
    if not create and not location.exists():
        raise UnreadableLog(f"there is no ibbot database at {location}")
    return SqliteRecorder(SqliteDatabase(location))

"""Rebuilding views while the server runs: fill shadow tables, catch up, and swap under the lock.

The caller holds `Database.maintenance`, so that nothing is erased meanwhile.
"""

import secrets
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from domain.aggregate import Aggregate
from store.database import Database
from store.following import checkpoint_of, project_page
from store.storage import CHECKPOINTS, VERSIONS, Checkpoint, Storage, Version
from store.tables import Table
from store.views import Projector, View

T = TypeVar("T")

PAGE = 4000
MAX_SUSPECTS = 100_000
CLOSE_ENOUGH = 500  # events left to catch up on while holding the lock
SHADOW, TRASH = "shadow_", "trash_"

Progress = Callable[[int, int], None]  # events done, events in all


class Difference(NamedTuple):
    view: str
    key: str | int


class Rebuild:
    def __init__(self, storage: Storage, views: Sequence[View[Any]]) -> None:
        self._storage = storage
        self._db = storage.db
        self._projector = Projector(views)
        mark = secrets.token_hex(4)
        self._shadows = {view: view.named(f"{SHADOW}{mark}_{view.name}") for view in views}
        self._position = 0

    def fill(self, progress: Progress) -> None:
        with self._db.locked() as head:
            for shadow in self._shadows.values():
                self._db.create(shadow)
        self._position = head.position
        if any(not view.follows for view in self._shadows):
            self._fill_by_stream(progress)
        for view in self._shadows:
            if view.follows:
                self._fill_in_order(view, progress)

    def _fill_in_order(self, view: View[Any], progress: Progress) -> None:
        """A full-text index is far quicker to fill in the order of its keys."""
        position = 0
        while position < self._position:
            projector, position = project_page(self._storage, view, position, self._position)
            self._write(projector)
            progress(position, self._position)

    def _fill_by_stream(self, progress: Progress) -> None:
        state: Aggregate | None = None
        last, done = ("", 0), 0
        mapper, projector = self._storage.mapper, Projector([view for view in self._shadows if not view.follows])
        while rows := self._storage.recorder.rows_by_stream(last, PAGE):
            for row in rows:
                if row[0] > self._position:
                    continue
                record = mapper.to_record(row)
                if state and state.id != record.stream:
                    projector.add_change(None, state)
                    state = None
                state = state.apply(record) if state else mapper.fold(None, [record])
                projector.add_event(record)
                done += 1
            last = rows[-1][1:3]
            self._write(projector)
            progress(done, self._position)
        if state:
            projector.add_change(None, state)
        self._write(projector)

    def swap(self) -> None:
        self._close_in()
        existing = self._db.table_names()
        renamed = existing & {table.name for pair in self._shadows.items() for table in pair}
        with self._db.locked(altering=renamed) as head:
            self._follow(head.position)
            self._projector.write(self._db, self._shadows)
            for view, shadow in self._shadows.items():
                if view.name in existing:
                    self._db.query(f"ALTER TABLE {view.name} RENAME TO {TRASH}{shadow.name}")
                self._db.query(f"ALTER TABLE {shadow.name} RENAME TO {view.name}")
            self._db.change(VERSIONS, [Version(view.name, view.version) for view in self._shadows])
            self._db.change(CHECKPOINTS, [Checkpoint(v.name, head.position) for v in self._shadows if v.follows])

    def differences(self) -> list[Difference]:
        """Compares at leisure, while the live views move on; then looks again, under the lock, at what differed."""
        suspects = {view: _differing(self._db, view, shadow) for view, shadow in self._shadows.items()}
        self._close_in()
        with self._db.locked() as head:
            self._follow(head.position)
            self._projector.write(self._db, self._shadows)
            return [
                Difference(view.name, key)
                for view, keys in suspects.items()
                for key in _differing(self._db, view, self._shadows[view], keys)
                if not view.follows or key <= checkpoint_of(self._db, view)
            ]

    def _close_in(self) -> None:
        while self._db.head().position - self._position > CLOSE_ENOUGH:
            self._follow(self._position + CLOSE_ENOUGH)
            self._write(self._projector)

    def _follow(self, stop: int) -> None:
        """Projects the events from where the shadows stand up to `stop`."""
        records = self._storage.page(self._position, stop, limit=stop - self._position)
        mapper = self._storage.mapper
        for _, history in self._storage.histories(list({record.stream for record in records})):
            known = list(takewhile(lambda record: record.position <= stop, history))
            seen = sum(record.position <= self._position for record in known)
            before = mapper.fold(None, known[:seen])
            if after := mapper.fold(before, known[seen:]):
                self._projector.add_change(before, after)
        for record in records:
            self._projector.add_event(record)
        self._position = stop

    def _write(self, projector: Projector) -> None:
        with self._db.locked():
            projector.write(self._db, self._shadows)


def rebuild(storage: Storage, views: Sequence[View[Any]], progress: Progress = lambda done, total: None) -> None:
    _with_shadows(storage, views, progress, Rebuild.swap)


def check(
    storage: Storage, views: Sequence[View[Any]], progress: Progress = lambda done, total: None
) -> list[Difference]:
    return _with_shadows(storage, views, progress, Rebuild.differences)


def _with_shadows(
    storage: Storage, views: Sequence[View[Any]], progress: Progress, finish: Callable[[Rebuild], T]
) -> T:
    try:
        drop_leftovers(storage.db)
        work = Rebuild(storage, views)
        work.fill(progress)
        return finish(work)
    finally:
        drop_leftovers(storage.db)


def drop_leftovers(db: Database) -> None:
    for name in sorted(db.table_names()):  # a full-text table before those that it owns
        if name.startswith((SHADOW, TRASH)):
            with db.locked(altering=[name]):
                db.query(f"DROP TABLE IF EXISTS {name}")


def _differing(db: Database, live: Table[Any], shadow: Table[Any], among: list[Any] | None = None) -> list[Any]:
    wanted = "count <> 0" if live.on_conflict == "add" else "1 = 1"  # a count that fell to zero is no count
    parameters = [] if among is None else [among, among]
    if parameters:
        wanted += f" AND {db.among(live.key, live.columns[live.key])}"
    keys: set[Any] = set()
    for one, other in ((live, shadow), (shadow, live)):
        extra = " EXCEPT ".join(f"SELECT {', '.join(live.columns)} FROM {t.name} WHERE {wanted}" for t in (one, other))
        keys.update(
            key for (key,) in db.query(f"SELECT {live.key} FROM ({extra}) AS e LIMIT {MAX_SUSPECTS}", *parameters)
        )
    return sorted(keys)

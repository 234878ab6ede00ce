"""What a view is: a table that is a pure function of the log, and may be thrown away.

Every row comes from exactly one stream, from its state or from one of its events. That is what lets a rebuild fold
one stream at a time and write each row once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct

from domain.aggregate import Aggregate
from domain.events import Blank, Event, Record
from store.database import Database
from store.tables import Index, R, Table

A = TypeVar("A", bound=Aggregate)
E = TypeVar("E", bound=Event)


class View(Table[R], Generic[R]):
    """Raise `version` whenever the rows would come out differently: the view is then rebuilt at the next start."""

    follows = False  # if so, it is too slow for the commit: it is made from events alone, and follows from a checkpoint

    def __init__(self, name: str, row: type[R], *indexes: Index, version: int) -> None:
        super().__init__(name, row, *indexes)
        self.version = version
        self.folds: dict[type[Aggregate | Event], Callable[..., Iterable[R]]] = {}

    def from_state(self, kind: type[A]) -> Callable[[Callable[[A], Iterable[R]]], Callable[[A], Iterable[R]]]:
        """Declares the rows that stand for an aggregate. One that a later state does not give is removed."""
        return lambda fold: self.folds.setdefault(kind, fold)

    def from_event(
        self, kind: type[E]
    ) -> Callable[[Callable[[Record, E], Iterable[R]]], Callable[[Record, E], Iterable[R]]]:
        """Declares the rows that an event adds. A later one with the same key replaces it."""
        return lambda fold: self.folds.setdefault(kind, fold)


class Count(Struct, gc=False):
    name: str
    count: int


class Tally(View[Count]):
    """Counts, kept as the log grows. Each aggregate gives the counts that it adds to."""

    def __init__(self, name: str, *, version: int) -> None:
        super().__init__(name, Count, version=version)
        self.on_conflict = "add"


class Key(Struct, gc=False):
    key: str
    stream: str


KEYS = View("stream_keys", Key, version=1)


@KEYS.from_state(Aggregate)
def _keys(state: Aggregate) -> Iterable[Key]:
    return [Key(key, state.id) for key in state.keys()]


class Projector:
    """Gathers what some events change in the views, to write each table once."""

    def __init__(self, views: Sequence[View[Any]]) -> None:
        self._views = views
        self._folds: dict[type, list[tuple[View[Any], Callable[..., Iterable[Any]]]]] = {}
        self._put: dict[View[Any], dict[Any, Any]] = defaultdict(dict)
        self._removed: dict[View[Any], set[Any]] = defaultdict(set)
        self._counts: dict[View[Any], dict[str, int]] = defaultdict(lambda: defaultdict(int))

    def discard(self) -> None:
        self._put.clear()
        self._removed.clear()
        self._counts.clear()

    def add_event(self, record: Record) -> None:
        for view, fold in self._folds_of(type(record.event)):
            for row in fold(record, record.event):
                self._put[view][getattr(row, view.key)] = row

    def add_change(self, before: Aggregate | None, after: Aggregate) -> None:
        for view, fold in self._folds_of(type(after)):
            old, new = list(fold(before)) if before else [], list(fold(after))
            if old == new:
                continue
            if view.on_conflict == "add":
                counts = self._counts[view]
                for sign, rows in ((-1, old), (1, new)):
                    for row in rows:
                        counts[row.name] += sign * row.count
                continue
            gone = {getattr(row, view.key): row for row in old}
            for row in new:
                key = getattr(row, view.key)
                if gone.pop(key, None) != row:
                    self._put[view][key] = row
            if gone:
                self._removed[view].update(gone)

    def take_out(self, state: Aggregate, records: Iterable[Record]) -> None:
        """Removes all that one stream gave."""
        given = [(view, fold(state)) for view, fold in self._folds_of(type(state))]
        given += [(view, fold(r, r.event)) for r in records for view, fold in self._folds_of(type(r.event))]
        for view, rows in given:
            for row in rows:
                if view.on_conflict == "add":
                    self._counts[view][row.name] -= row.count
                else:
                    self._removed[view].add(getattr(row, view.key))

    def write(self, db: Database, into: Mapping[View[Any], Table[Any]] | None = None) -> None:
        for view, counts in self._counts.items():
            self._put[view] = {name: Count(name, count) for name, count in counts.items() if count}
        for view in self._views:
            if view in self._put or view in self._removed:
                put, removed = self._put[view], self._removed[view]
                db.change(into[view] if into else view, list(put.values()), list(removed.difference(put)))
        self.discard()

    def _folds_of(self, kind: type) -> list[tuple[View[Any], Callable[..., Iterable[Any]]]]:
        if kind not in self._folds:
            self._folds[kind] = [
                (view, fold)
                for view in self._views
                for base, fold in view.folds.items()
                if issubclass(kind, base) and kind is not Blank
            ]
        return self._folds[kind]

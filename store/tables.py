"""A table, described once for both databases by the struct that is its row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, fields

if TYPE_CHECKING:
    from store.database import Database

R = TypeVar("R", bound=Struct)

ColumnType = Literal["integer", "text", "bytes"]
_PLAIN: dict[object, ColumnType] = {int: "integer", str: "text", bytes: "bytes"}


class Index(Struct, frozen=True):
    columns: str
    where: str = ""
    unique: bool = False


class Table(Generic[R]):
    """The row's first field is the key. A field that is not an int, a str or bytes is kept as JSON text."""

    is_full_text = False

    def __init__(
        self,
        name: str,
        row: type[R],
        *indexes: Index,
        on_conflict: Literal["replace", "add", "fail"] = "replace",
    ) -> None:
        self.name = name
        self.row = row
        self.indexes = indexes
        self.on_conflict = on_conflict
        self.columns = {field.name: _PLAIN.get(field.type, "text") for field in fields(row)}
        self.key = row.__struct_fields__[0]
        self._json = {i: msgspec.json.Decoder(f.type) for i, f in enumerate(fields(row)) if f.type not in _PLAIN}

    def named(self, name: str) -> Self:
        """A table of the same shape."""
        twin = copy(self)
        twin.name = name
        return twin

    @property
    def is_narrow(self) -> bool:
        return not self._json and "bytes" not in self.columns.values()

    @property
    def conflict_clause(self) -> str:
        if self.on_conflict == "fail":
            return ""
        kept = f"{self.name}.{{0}} + " if self.on_conflict == "add" else ""
        changes = ", ".join(f"{{0}} = {kept}excluded.{{0}}".format(column) for column in list(self.columns)[1:])
        action = f"UPDATE SET {changes}" if changes else "NOTHING"
        return f"ON CONFLICT ({self.key}) DO {action}"

    def values(self, rows: Iterable[R]) -> list[Sequence[Any]]:
        if not self._json:
            return [astuple(row) for row in rows]
        flattened: list[Sequence[Any]] = []
        for row in rows:
            cells = list(astuple(row))
            for index in self._json:
                cells[index] = msgspec.json.encode(cells[index]).decode()
            flattened.append(cells)
        return flattened

    def select(self, db: Database, clause: str = "", *parameters: object) -> list[R]:
        """The rows that `clause`, the rest of the statement, picks."""
        found = db.query(f"SELECT {', '.join(self.columns)} FROM {self.name} {clause}", *parameters)
        if not self._json:
            return [self.row(*cells) for cells in found]
        decoders = self._json
        return [
            self.row(*(decoders[i].decode(cell) if i in decoders else cell for i, cell in enumerate(cells)))
            for cells in found
        ]

    def get(self, db: Database, key: str | int) -> R | None:
        return next(iter(self.select(db, f"WHERE {self.key} = ?", key)), None)

    def among(self, db: Database, keys: Iterable[str] | Iterable[int]) -> list[R]:
        return self.select(db, f"WHERE {db.among(self.key, self.columns[self.key])}", list(keys))

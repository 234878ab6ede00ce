"""Typed values out of a TOML file that a person wrote, with messages that say where the mistake is."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from domain.text import storable
from scripts.problems import Problem

T = TypeVar("T")

_KINDS = {
    str: "text in quotes",
    int: "a whole number, with no quotes",
    bool: "true or false, with no quotes",
    list: 'a list of texts, such as ["a", "b"]',
    dict: "a table, under a [heading] of its own",
}
_LOOKALIKES = re.compile("[“”‘’「」【】、。\u3000\u00a0\u200b\ufeff\uff01-\uff5e]")  # as an input method types them


class Table:
    def __init__(self, values: dict[str, Any], path: Path, prefix: str = "") -> None:
        self.names = list(values)
        self._values = values
        self._path = path
        self._prefix = prefix

    def full_name(self, key: str) -> str:
        return self._prefix + key

    def mistake(self, key: str, what: str) -> Problem:
        return Problem(f"{self._path}: {self.full_name(key)} {what}")

    def allow(self, *known: str) -> None:
        for key in self.names:
            if key not in known:
                close = get_close_matches(key.lower(), known, 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
                if self._prefix and not close:
                    hint += " (a key belongs to the last [heading] above it)"
                raise self.mistake(key, f"is not a known key; {hint}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self._values.get(key)
        if value is not None and type(value) is not kind:  # not isinstance: true would pass as a number
            raise self.mistake(key, f"must be {_KINDS[kind]}")
        return value

    def text(self, key: str) -> str | None:
        """An empty text counts as left out, as it does in the settings."""
        return storable(self.get(key, str) or "").strip() or None

    def texts(self, key: str) -> tuple[str, ...] | None:
        items = self.get(key, list)
        if items is None:
            return None
        if not all(isinstance(item, str) and item.strip() for item in items):
            raise self.mistake(key, f"must be {_KINDS[list]}")
        return tuple(storable(item).strip() for item in items)

    def table(self, key: str) -> "Table | None":
        values = self.get(key, dict)
        return None if values is None else Table(values, self._path, f"{self.full_name(key)}.")


def read_table(path: Path) -> Table:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}") from None
    try:
        return Table(tomllib.loads(text), path)
    except tomllib.TOMLDecodeError as error:
        raise Problem(f"{path} is not valid TOML: {error}{_hint(text, str(error))}") from None


def _hint(text: str, complaint: str) -> str:
    place = re.search(r"line (\d+), column (\d+)", complaint)
    if not place:
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    if line.startswith("```"):
        return "; remove the ``` lines, which were copied with the example"
    if "\x00" in line:
        return "; it looks like UTF-16: save it as UTF-8"
    if found := _LOOKALIKES.search(line, column):
        return f"; {found[0]!r} is full-width or typographic: type the plain English one"
    if line.lstrip().startswith("[") and not line[column:][:1].isascii():
        return '; a name with other than English letters needs quotes, as in [agents."写手"]'
    if "\\" in line:
        return "; write a path with /, not \\"
    return ""

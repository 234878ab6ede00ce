"""The phrase lists of `cues.toml` as patterns, and the clauses of a text to try them on."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_LISTS = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0x2019: 0x27}
_SENTENCE = re.compile(r"(?:[^。!?;.\n]|\.(?=\w))++\??")
_CLAUSE_END = re.compile(r",|(?<=[一-鿿]) +(?=[一-鿿])| (?=(?:and|but) (?:i|my|it|make|keep|please)\b)", re.IGNORECASE)
_QUOTATION = re.compile(r'“[^“”]*+”|「[^「」]*+」|"[^"]*+"')
LONGEST_CLAUSE = 200  # anything longer is pasted material, not something said to us


class Clause(NamedTuple):
    text: str
    before: str  # the start of its sentence, which may make it hearsay


def either(name: str) -> str:
    """The list with that dotted name, as one group of a regular expression."""
    table, _, key = name.rpartition(".")
    return "(?:" + "|".join((_LISTS[table] if table else _LISTS)[key]) + ")"


def pattern(template: str) -> re.Pattern[str]:
    """Compiles a regular expression in which `<name>` stands for any phrase of that list."""
    expanded = re.sub(r"(?<!\?P)<([a-z_.]+)>", lambda name: either(name[1]), template)
    return re.compile(expanded, re.IGNORECASE | re.ASCII)  # ASCII, so that a Chinese character ends an English word


def patterns(table: str) -> dict[str, re.Pattern[str]]:
    return {key: pattern(f"<{table}.{key}>") for key in _LISTS[table]}


def narrow(text: str) -> str:
    """Full-width letters and punctuation as their ASCII twins."""
    return text.translate(_NARROW)


def unquoted(text: str) -> str:
    """The text without quoted speech. A quoted name or address is too short to be speech, and stays."""
    return _QUOTATION.sub(lambda quote: "\n" if _speaks(quote[0]) else quote[0][1:-1], text)


def _speaks(quotation: str) -> bool:
    return "我" in quotation or " " in quotation


def clauses(text: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.finditer(narrow(text)):
        before = ""
        for part in _CLAUSE_END.split(" ".join(sentence[0].split())):
            if 0 < len(clause := part.strip()) <= LONGEST_CLAUSE:
                yield Clause(clause, before)
                before = f"{before}{clause},"[-LONGEST_CLAUSE:]

"""Full-text search that finds 北京 inside a sentence. Neither database's own tokeniser does, so we make the terms."""

import re
import unicodedata
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from domain.events import Record
from store.database import Database
from store.views import View

MAX_WORD = 40
MAX_QUERY_TERMS = 32
MAX_TERMS = 50_000  # PostgreSQL takes a megabyte of them for one row
WHOLE_LOG = range(2**62)

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_LETTER = rf"[^\W_{_UNSPACED}]"
_RUN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{1,2}}))")  # the last of a run stands alone, so every character starts a term
_WORD = re.compile(rf"({_LETTER}{{1,{MAX_WORD}}}){_LETTER}*")


class Searchable(Struct, gc=False):
    rowid: int  # the event's position
    stream: str
    terms: str


class Search(Struct, frozen=True):
    query: str
    scope: str | None = None  # None searches them all
    all_terms: bool = True
    positions: range = WHOLE_LOG


class SearchView(View[Searchable]):
    follows = True
    is_full_text = True

    def __init__(self, name: str, *, version: int) -> None:
        super().__init__(name, Searchable, version=version)
        self.on_conflict = "fail"

    def latest(self, db: Database, columns: str, search: Search, limit: int) -> list[Any]:
        """Some columns of the latest rows that match. Each column that is left out makes it quicker."""
        if not (terms := query_terms(search.query)):
            return []
        scope = search.scope and _scope_term(search.scope)
        condition, parameter = db.matching(self, scope, terms, all_terms=search.all_terms)
        where = f"{condition} AND rowid >= ? AND rowid < ? ORDER BY {db.latest_match_first} LIMIT ?"
        bounds = (search.positions.start, search.positions.stop)
        return db.query(f"SELECT {columns} FROM {self.name} WHERE {where}", parameter, *bounds, limit)


def searchable(record: Record, text: str, scope: str | None = None) -> list[Searchable]:
    plain = _plain(text)
    terms = [*([_scope_term(scope)] if scope else []), *dict.fromkeys(_WORD.findall(plain) + _PAIR.findall(plain))]
    return [Searchable(record.position, record.stream, " ".join(terms[:MAX_TERMS]))]


def query_terms(query: str) -> list[str]:
    terms = []
    for unspaced, word in _RUN.findall(_plain(query[:1000])):
        if len(unspaced) > 1:
            terms += [unspaced[i : i + 2] for i in range(len(unspaced) - 1)]
        else:
            terms.append(f"{unspaced or word[:MAX_WORD]}*" if unspaced or len(word) > 3 else word)
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def share_found(wanted: list[str], terms: str) -> float:
    held = f" {terms} "
    return sum((f" {term[:-1]}" if term.endswith("*") else f" {term} ") in held for term in wanted) / len(wanted)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _scope_term(scope: str) -> str:
    return "§" + blake2b(scope.encode(), digest_size=12).hexdigest()  # no text gives a term with this sign

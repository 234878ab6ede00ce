"""Full-text search that finds 北京 inside a sentence. Neither database's own tokeniser does, so we make the terms."""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct

from store.database import Database
from store.views import View

MAX_WORD = 40
MAX_QUERY_TERMS = 32
MAX_TERMS = 50_000  # PostgreSQL takes a megabyte of them for one row

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")


class Searchable(Struct, gc=False):
    rowid: int  # the event's position
    terms: str


class SearchView(View[Searchable]):
    follows = True
    is_full_text = True

    def __init__(self, name: str, *, version: int) -> None:
        super().__init__(name, Searchable, version=version)
        self.on_conflict = "fail"

    def find(self, db: Database, scope: str, query: str, limit: int, *, all_terms: bool = True) -> list[Searchable]:
        """The latest events in the scope that match."""
        terms = query_terms(query)
        if not terms:
            return []
        condition, parameter = db.matching(self, _scope_term(scope), terms, all_terms=all_terms)
        return self.select(db, f"WHERE {condition} ORDER BY rowid DESC LIMIT ?", parameter, limit)


def searchable(position: int, scopes: Iterable[str], text: str) -> list[Searchable]:
    """An event is found only by a search within one of its scopes."""
    terms = dict.fromkeys(map(_scope_term, scopes))
    for unspaced, word in _runs(text):
        # With its last character alone as well, every character starts some term.
        terms.update(dict.fromkeys([unspaced[i : i + 2] for i in range(len(unspaced))] or [word[:MAX_WORD]]))
    return [Searchable(position, " ".join(list(terms)[:MAX_TERMS]))]


def query_terms(query: str) -> list[str]:
    terms = []
    for unspaced, word in _runs(query[:1000]):
        if len(unspaced) > 1:
            terms += [unspaced[i : i + 2] for i in range(len(unspaced) - 1)]
        else:
            terms.append(f"{unspaced or word[:MAX_WORD]}*" if unspaced or len(word) > 3 else word)
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def share_found(query: str, row: Searchable) -> float:
    terms, held = query_terms(query), f" {row.terms} "
    return sum((f" {term[:-1]}" if term.endswith("*") else f" {term} ") in held for term in terms) / len(terms)


def _runs(text: str) -> list[tuple[str, str]]:
    return _RUN.findall(unicodedata.normalize("NFKC", text).casefold())


def _scope_term(scope: str) -> str:
    return "§" + blake2b(scope.encode(), digest_size=12).hexdigest()  # no text gives a term with this sign

"""What can be searched, and by whom."""

from collections.abc import Iterable

from domain.events import Record
from domain.run import QuestionAnswered, RunCompleted, RunRequested
from domain.task import TaskRequested
from store.database import Database
from store.recorder import streams_at
from store.search import Searchable, SearchView, searchable, share_found

CANDIDATES = 200

SEARCH = SearchView("search", version=1)


def tasks_of(user_id: str | None) -> str:
    return f"tasks:{user_id}"


@SEARCH.from_event(TaskRequested)
def _request(record: Record, event: TaskRequested) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner)], event.input)


@SEARCH.from_event(RunRequested)
def _instruction(record: Record, event: RunRequested) -> Iterable[Searchable]:
    return () if event.parent else searchable(record.position, [tasks_of(record.owner)], event.request)


@SEARCH.from_event(QuestionAnswered)
def _answer(record: Record, event: QuestionAnswered) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner)], event.answer)


@SEARCH.from_event(RunCompleted)
def _result(record: Record, event: RunCompleted) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner)], event.text)


def best_streams(db: Database, scope: str, query: str) -> list[str]:
    """Those that hold all of the query, latest first; then those that hold at least half of it."""
    whole = SEARCH.find(db, scope, query, CANDIDATES)
    shares = {row.rowid: share_found(query, row) for row in SEARCH.find(db, scope, query, CANDIDATES, all_terms=False)}
    partial = sorted((position for position in shares if shares[position] >= 0.5), key=lambda p: -shares[p])
    return list(dict.fromkeys(streams_at(db, [*(row.rowid for row in whole), *partial])))

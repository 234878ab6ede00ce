"""Searching a user's earlier tasks. A run's journal keeps only which were found; their words are read when needed."""

from collections.abc import Sequence

from domain.aggregate import Aggregate
from domain.run import Run
from domain.task import Task
from domain.text import one_line
from projections import search, tasks
from store.database import Database
from store.log import Log
from store.search import query_terms

HITS = 8
EXCERPT_CHARACTERS = 600


class Recollection:
    def __init__(self, log: Log) -> None:
        self._log = log

    async def search(self, asker: Run, query: str) -> tuple[str, ...]:
        await self._log.catch_views_up()
        return await self._log.read(_search, asker, query)

    async def in_words(self, found: Sequence[str], query: str) -> str:
        states = {state.id: state for state in await self._log.read(tasks.turns_named, tuple(found))}
        return "\n\n".join(_hit(states[stream], query) for stream in found if stream in states) or "Nothing was found."


def _search(db: Database, asker: Run, query: str) -> tuple[str, ...]:
    streams = search.best_streams(db, search.tasks_of(asker.owner), query)[: 2 * HITS + 2]
    parents = {state.id: _whole(state) for state in tasks.turns_named(db, tuple(streams))}
    found = dict.fromkeys(parents[stream] for stream in streams if stream in parents)
    return tuple(stream for stream in found if stream != _whole(asker))[:HITS]


def _whole(state: Aggregate) -> str:
    """A task and its run are one hit."""
    return (state.parent or state.id) if isinstance(state, Run) else state.id


def _hit(state: Task | Run, query: str) -> str:
    request, reply = (state.input, state.reply) if isinstance(state, Task) else (state.request, state.report)
    heading = f"[{state.id}, {state.created_at}, {state.status}]"
    return f"{heading}\nAsked: {excerpt(request, query)}\nResult: {excerpt(reply or '', query)}"


def excerpt(text: str, query: str) -> str:
    """Of a long text, the part where the query first shows."""
    text = one_line(text)
    if len(text) <= EXCERPT_CHARACTERS:
        return text
    lowered = text.lower()
    places = [place for term in query_terms(query) if (place := lowered.find(term.rstrip("*"))) >= 0]
    start = max(0, min(places, default=0) - EXCERPT_CHARACTERS // 3)
    return f"{'...' * (start > 0)}{text[start : start + EXCERPT_CHARACTERS]}..."

"""What can be searched, and by whom."""

from collections.abc import Iterable

from domain.card_events import CardCommented, CardCreated, CardEdited
from domain.events import Record
from domain.run import RUN, EffectStarted, QuestionAnswered, RunCompleted, RunRequested
from domain.task import TaskRequested
from store.database import Database
from store.recorder import streams_at
from store.search import Searchable, SearchView, searchable, share_found

CANDIDATES = 200
CARD_MATCHES = 5000
BOARD, AUDIT = "board", "audit"

SEARCH = SearchView("search", version=1)


def tasks_of(user_id: str | None) -> str:
    return f"tasks:{user_id}"


@SEARCH.from_event(TaskRequested)
def _request(record: Record, event: TaskRequested) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner), AUDIT], event.input)


@SEARCH.from_event(RunRequested)
def _instruction(record: Record, event: RunRequested) -> Iterable[Searchable]:
    is_part = event.parent and event.purpose == RUN  # of a task or a card, which holds the same words
    return () if is_part else searchable(record.position, [tasks_of(record.owner), AUDIT], event.request)


@SEARCH.from_event(QuestionAnswered)
def _answer(record: Record, event: QuestionAnswered) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner), AUDIT], event.answer)


@SEARCH.from_event(RunCompleted)
def _result(record: Record, event: RunCompleted) -> Iterable[Searchable]:
    return searchable(record.position, [tasks_of(record.owner), AUDIT], event.text)


@SEARCH.from_event(EffectStarted)
def _effect(record: Record, event: EffectStarted) -> Iterable[Searchable]:
    told = (" ".join(value) if isinstance(value, list) else str(value) for value in event.details.values())
    return searchable(record.position, [AUDIT], " ".join(told))


def _card(record: Record, event: CardCreated | CardEdited) -> Iterable[Searchable]:
    return searchable(record.position, [BOARD, AUDIT], f"{event.title}\n{event.body}")


SEARCH.from_event(CardCreated)(_card)
SEARCH.from_event(CardEdited)(_card)


@SEARCH.from_event(CardCommented)
def _comment(record: Record, event: CardCommented) -> Iterable[Searchable]:
    return searchable(record.position, [BOARD, AUDIT], event.body)


def best_streams(db: Database, scopes: list[str], query: str) -> list[str]:
    """Those that hold all of the query, latest first; then those that hold at least half of it."""
    rows = [
        row
        for scope in scopes
        for whole in (True, False)
        for row in SEARCH.find(db, scope, query, CANDIDATES, all_terms=whole)
    ]
    shares = {row.rowid: share_found(query, row) for row in rows}
    best = sorted((position for position in shares if shares[position] >= 0.5), key=lambda p: (-shares[p], -p))
    return list(dict.fromkeys(streams_at(db, best)))


def cards_holding(db: Database, query: str) -> list[str]:
    """In a comment, or in the title and body as they are now."""
    positions = [row.rowid for row in SEARCH.find(db, BOARD, query, CARD_MATCHES)]
    found = db.query(
        f"""SELECT DISTINCT originator_id FROM stored_events AS hit WHERE {db.among("notification_id", "integer")}
            AND (topic = ? OR NOT EXISTS (
                SELECT 1 FROM stored_events AS later WHERE later.originator_id = hit.originator_id
                AND later.originator_version > hit.originator_version AND later.topic = ?))""",
        positions,
        CardCommented.topic(),
        CardEdited.topic(),
    )
    return [card_id for (card_id,) in found]

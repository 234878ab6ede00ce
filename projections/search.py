"""What can be searched, and within which scope. An auditor searches across them all."""

from collections.abc import Iterable

from msgspec import Struct

from domain.card_events import CardCommented, CardCreated, CardEdited
from domain.events import Record
from domain.run import RUN, EffectStarted, QuestionAnswered, RunCompleted, RunRequested
from domain.task import TaskRequested
from store.database import Database
from store.recorder import having_topic
from store.search import Search, Searchable, SearchView, query_terms, searchable, share_found
from store.views import View

CANDIDATES = 200
MATCHES = 5000
BOARD = "board"


class Edit(Struct, gc=False):
    card: str
    position: int


SEARCH = SearchView("search", version=2)
CARD_EDITS = View("card_edits", Edit, version=1)  # the latest of each card, before which its old words do not count


def tasks_of(user_id: str | None) -> str:
    return f"tasks:{user_id}"


@SEARCH.from_event(TaskRequested)
def _request(record: Record, event: TaskRequested) -> Iterable[Searchable]:
    return searchable(record, event.input, tasks_of(record.owner))


@SEARCH.from_event(RunRequested)
def _instruction(record: Record, event: RunRequested) -> Iterable[Searchable]:
    is_part = event.parent and event.purpose == RUN  # of a task or a card, which holds the same words
    return () if is_part else searchable(record, event.request, tasks_of(record.owner))


@SEARCH.from_event(QuestionAnswered)
def _answer(record: Record, event: QuestionAnswered) -> Iterable[Searchable]:
    return searchable(record, event.answer, tasks_of(record.owner))


@SEARCH.from_event(RunCompleted)
def _result(record: Record, event: RunCompleted) -> Iterable[Searchable]:
    return searchable(record, event.text, tasks_of(record.owner))


@SEARCH.from_event(EffectStarted)
def _effect(record: Record, event: EffectStarted) -> Iterable[Searchable]:
    told = (" ".join(value) if isinstance(value, list) else str(value) for value in event.details.values())
    return searchable(record, " ".join(told))


def _card(record: Record, event: CardCreated | CardEdited) -> Iterable[Searchable]:
    return searchable(record, f"{event.title}\n{event.body}", BOARD)


SEARCH.from_event(CardCreated)(_card)
SEARCH.from_event(CardEdited)(_card)


@SEARCH.from_event(CardCommented)
def _comment(record: Record, event: CardCommented) -> Iterable[Searchable]:
    return searchable(record, event.body, BOARD)


@CARD_EDITS.from_event(CardEdited)
def _edit(record: Record, event: CardEdited) -> list[Edit]:
    return [Edit(record.stream, record.position)]


def best_streams(db: Database, scopes: list[str], query: str) -> list[str]:
    """Those that hold all of the query, latest first; then those that hold at least half of it."""
    wanted = query_terms(query)
    ranked = {
        (share_found(wanted, terms), position, stream)
        for scope in scopes
        for whole in (True, False)
        for position, stream, terms in SEARCH.latest(
            db, "rowid, stream, terms", Search(query, scope, whole), CANDIDATES
        )
    }
    return list(dict.fromkeys(stream for share, _, stream in sorted(ranked, reverse=True) if share >= 0.5))


def events_holding(db: Database, query: str, positions: range) -> list[int]:
    """Oldest first."""
    return [position for (position,) in SEARCH.latest(db, "rowid", Search(query, positions=positions), MATCHES)][::-1]


def cards_holding(db: Database, query: str) -> set[str]:
    """In a comment, or in the title and body as they are now."""
    hits: dict[int, str] = dict(SEARCH.latest(db, "rowid, stream", Search(query, BOARD), MATCHES))
    if edits := {edit.card: edit.position for edit in CARD_EDITS.among(db, set(hits.values()))}:
        earlier = [position for position, card in hits.items() if position < edits.get(card, 0)]
        for outdated in set(earlier).difference(having_topic(db, CardCommented.topic(), earlier)):
            del hits[outdated]
    return set(hits.values())

"""The board: a row for each card, and how many there are for each status and assignee."""

from collections.abc import Iterable
from typing import get_args

from msgspec import Struct

from domain.card import Card
from domain.card_events import CardStatus
from domain.moments import Moment
from projections import search
from store.database import Database
from store.recorder import first_positions
from store.tables import Index
from store.views import Count, Tally, View


class Face(Struct):
    """What shows of a card on the board."""

    id: str
    title: str
    body: str
    status: CardStatus
    assignee: str | None
    priority: int
    parents: tuple[str, ...]
    created_by: str
    created_at: Moment
    updated_at: Moment


class CardRow(Struct):
    position: int  # of its first event: unlike its random id, this keeps new rows together
    status: str
    assignee: str
    face: Face


class Filter(Struct, frozen=True):
    status: str = ""
    assignee: str = ""
    query: str = ""


_ASSIGNED = "assignee <> ''"
_LISTS = (
    Index("status, position"),
    Index("assignee, position", _ASSIGNED),
    Index("assignee, status, position", _ASSIGNED),
)

CARDS = View("cards", CardRow, *_LISTS, version=2)
CARD_COUNTS = Tally("card_counts", version=1)


def face_of(card: Card) -> Face:
    details = (card.title, card.body, card.status, card.assignee, card.priority, card.parents, card.created_by)
    return Face(card.id, *details, card.created_at, card.changed_at)


@CARDS.from_state(Card)
def _row(card: Card) -> list[CardRow]:
    return [CardRow(card.first_position, card.status, card.assignee or "", face_of(card))]


@CARD_COUNTS.from_state(Card)
def _counts(card: Card) -> list[Count]:
    return [Count(f"{card.status}/{whose}", 1) for whose in (("", card.assignee) if card.assignee else ("",))]


def page(db: Database, wanted: Filter, limit: int, offset: int) -> tuple[list[Face], int]:
    """Newest first, and how many match in all."""
    conditions = {"status = ?": wanted.status, f"{_ASSIGNED} AND assignee = ?": wanted.assignee}
    given: dict[str, object] = {condition: value for condition, value in conditions.items() if value}
    with db.snapshot():
        if wanted.query:
            found = search.cards_holding(db, wanted.query) | {wanted.query.strip()}
            given[db.among("position", "integer")] = first_positions(db, found)
        where = f"WHERE {' AND '.join(given)}" if given else ""
        rows = CARDS.select(db, f"{where} ORDER BY position DESC LIMIT ? OFFSET ?", *given.values(), limit, offset)
        if wanted.query:
            [(total,)] = db.query(f"SELECT count(*) FROM cards {where}", *given.values())
        else:
            total = sum(n for status, n in counts(db, wanted.assignee).items() if wanted.status in ("", status))
    return [row.face for row in rows], total


def faces_of(db: Database, card_ids: Iterable[str]) -> dict[str, Face]:
    return {row.face.id: row.face for row in CARDS.among(db, first_positions(db, card_ids))}


def counts(db: Database, assignee: str = "") -> dict[str, int]:
    found = {row.name: row.count for row in CARD_COUNTS.among(db, [f"{s}/{assignee}" for s in get_args(CardStatus)])}
    return {status: found.get(f"{status}/{assignee}", 0) for status in get_args(CardStatus)}

"""What belongs to a person, a task or a card, and so goes when they are erased."""

from collections.abc import Callable, Iterable

import msgspec

from domain.card import BOARD, CARD_PREFIX, Author, Card
from domain.card_events import CardCommented
from domain.errors import NotFound
from domain.receipt import ReceiptIssued
from domain.run import Run, RunRequested
from domain.task import Task
from handlers.kanban.board import Board, Change
from handlers.tasks.commands import cancel_if_active
from projections import audit, threads
from store.recorder import first_positions
from store.storage import Storage
from store.transaction import Transaction


def streams_of_user(storage: Storage, user_id: str) -> list[str]:
    """Their accounts first, so that from the first commit on they can add nothing."""
    owned = threads.streams_of(storage.db, threads.owner_lead(user_id))
    quoted = msgspec.json.encode(user_id).decode()
    named = (f'"created_by":{quoted}', f'"author":{quoted}')  # in a reply about a card, kept for whoever asked
    receipts = [stream for stream, receipt in _receipts(storage) if any(name in receipt.reply for name in named)]
    return sorted({*owned, *receipts})


def streams_of_work(storage: Storage, stream: str) -> list[str]:
    """A task or a card, with its runs and the replies that were kept about them."""
    if not isinstance(storage.load(stream), Task | Run | Card):
        raise NotFound("nothing_to_erase", id=stream)
    streams = audit.family(storage, stream)
    records = (record for _, history in storage.histories(streams) for record in history)
    comments = [record.position for record in records if isinstance(record.event, CardCommented)]
    # `about` is only the last stream that a command changed, which may be a child that it freed.
    openings = (*(f'{{"id":"{each}",' for each in streams), *(f'{{"id":{comment},' for comment in comments))
    return streams + [
        kept for kept, receipt in _receipts(storage) if receipt.about in streams or receipt.reply.startswith(openings)
    ]


def let_go(tx: Transaction, stream: str, board: Callable[[], Board]) -> None:
    """A card or a chat waits for its run to end, and a child for its parent, and an erased one never would."""
    if stream.startswith("rtagent_"):
        cancel_if_active(tx, stream)
    if stream.startswith(CARD_PREFIX) and (card := tx.get(Card, stream)) and not card.is_finished:
        for child_id in dict.fromkeys(card.children):
            child = tx.get(Card, child_id)
            if child and child.status == "todo" and child.assignee and stream in child.parents:
                others = [parent for parent in child.parents if parent != stream]
                board().update(tx, Author(BOARD.name, is_person=True), child_id, Change(parents=others))


def runs_left_by(storage: Storage, erased: list[str]) -> list[str]:
    """Those that began between the listing of a task's or card's streams and their erasure."""
    records = storage.scan([RunRequested.topic()], after=min(first_positions(storage.db, erased)))
    return [r.stream for r in records if isinstance(r.event, RunRequested) and r.event.parent in erased]


def _receipts(storage: Storage) -> Iterable[tuple[str, ReceiptIssued]]:
    records = storage.scan([ReceiptIssued.topic()])
    return ((record.stream, record.event) for record in records if isinstance(record.event, ReceiptIssued))

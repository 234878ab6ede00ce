"""Cancelling the work that an imported log left unfinished, since it may have gone on where the log came from."""

from domain import task as tasks
from domain.aggregate import Aggregate
from domain.card import BOARD, Card
from domain.card_events import CardCommented, CardStatusChanged, ReportDropped
from domain.conversation import Conversation, ReplyFailed
from domain.messages import say
from domain.run import Run
from domain.session import AgentSession, MessageAnswered
from domain.task import Task
from handlers.kanban.board import stop_work
from handlers.tasks.commands import cancel_if_active
from store.transaction import Transaction


def cancel_work(tx: Transaction, stream: str) -> None:
    """A memoir's writing goes on: it reaches nothing outside, and what was said is never dropped."""
    match tx.get(Aggregate, stream):
        case Task() as task if task.is_active:
            tx.append(task, tasks.cancel(task))
        case Run():
            cancel_if_active(tx, stream)
        case Card() as card:
            why = say("cancelled_by_import", card.language)
            is_awaited = any(notice.awaits_handler or notice.awaits_dm for notice in card.notices)
            was_in_hand = is_awaited and card.status in ("ready", "running")
            card = tx.append(stop_work(tx, card), [ReportDropped(why) for _ in card.reports])
            if was_in_hand:
                tx.append(card, [CardCommented(BOARD.name, why), CardStatusChanged("blocked", BOARD.name)])
        case AgentSession() as session:
            tx.append(session, [MessageAnswered(session.card, was_sent=False) for _ in session.waiting])
        case Conversation() as conversation if conversation.is_reply_due:
            tx.append(conversation, [ReplyFailed(say("cancelled_by_import", "en"))])

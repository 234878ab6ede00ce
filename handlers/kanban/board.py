"""What can be done to cards, by anyone, and who is then told. The rules are here so that no prompt can bend them."""

import random

from msgspec import UNSET, Struct, UnsetType

from domain.card import BOARD, CARD_PREFIX, WAKE_BUDGET, Author, Card, status_after
from domain.card_events import (
    BudgetExhausted,
    BudgetRenewed,
    CardAssigned,
    CardCommented,
    CardCreated,
    CardEdited,
    CardPrioritised,
    CardStatus,
    CardStatusChanged,
    WakeCounted,
)
from domain.errors import Invalid
from domain.messages import say
from domain.notice import NoticeOwed, NoticesHandled, NoticeType
from handlers.kanban.family import card_named, is_waiting, root_of, set_parents
from handlers.kanban.roster import Roster
from handlers.tasks.commands import cancel_if_active
from store.transaction import Transaction


class Change(Struct, kw_only=True):
    title: str | None = None
    body: str | None = None
    assignee: str | UnsetType | None = UNSET
    status: CardStatus | None = None
    priority: int | None = None
    parents: list[str] | None = None


class Board:
    def __init__(self, roster: Roster) -> None:
        self.roster = roster

    def create(self, tx: Transaction, author: Author, new: Change, source: str | None = None) -> Card:
        """`source` is the card that an agent was working on."""
        if not (new.title and new.title.strip()):
            raise Invalid("missing_title")
        source = source or next(iter(new.parents or ()), None)
        root = root_of(tx, card_named(tx, source)).id if source and not author.is_person else None
        created = CardCreated(new.title, new.body or "", new.priority or 0, author.name, root)
        # If the id is taken, the log refuses it and the command runs again, with another.
        card = tx.append(Card(id=f"{CARD_PREFIX}{random.getrandbits(32):08x}", owner=None), [created])
        card = set_parents(tx, card, new.parents or ())
        assignee = self._known(new.assignee or None)
        return self.move(tx, card, author, assignee, "ready" if new.status == "todo" else new.status)

    def update(self, tx: Transaction, author: Author, card_id: str, change: Change) -> Card:
        if change.title is not None and not change.title.strip():
            raise Invalid("missing_title")
        card = self._touch(tx, card_named(tx, card_id), author)
        title, body = change.title or card.title, card.body if change.body is None else change.body
        if (title, body) != (card.title, card.body):
            card = tx.append(card, [CardEdited(title, body, author.name)])
        if change.priority is not None and change.priority != card.priority:
            card = tx.append(card, [CardPrioritised(change.priority)])
        status = change.status
        if change.parents is not None:
            was_held_back = card.status == "todo" and is_waiting(tx, card)
            card = set_parents(tx, card, change.parents)
            status = status or ("ready" if was_held_back else None)
        assignee = card.assignee if change.assignee is UNSET else self._known(change.assignee or None)
        return self.move(tx, card, author, assignee, status)

    def comment(self, tx: Transaction, author: Author, card_id: str, body: str) -> int:
        """Gives the comment's id."""
        card = tx.append(self._touch(tx, card_named(tx, card_id), author), [CardCommented(author.name, body)])
        is_for_assignee = author.is_person or card.assignee != author.agent  # an agent may pass on the owner's words
        if card.assignee and is_for_assignee and card.status != "archived":
            self._wake(tx, card, author, "card.commented")
        return card.position

    def move(
        self, tx: Transaction, card: Card, author: Author, assignee: str | None, wanted: CardStatus | None
    ) -> Card:
        status = status_after(card, assignee, wanted, is_waiting=is_waiting(tx, card))
        before, is_reassigned = card, assignee != card.assignee
        if not is_reassigned and status == card.status:
            return card
        if is_reassigned or card.running or author.is_person or author.agent != card.assignee:
            card = stop_work(tx, card)
        if status != card.status:
            card = tx.append(card, [CardStatusChanged(status, author.name)])
        if is_reassigned or status == "ready":
            card = tx.append(card, [CardAssigned(assignee, author.name)])
        if status == "ready":
            self._wake(tx, card, author, "card.assigned")
        elif assignee and not is_reassigned and assignee != author.agent:
            self._notify(tx, card, author, "card.status_changed")
        if card.is_finished and not before.is_finished:
            self._free_children(tx, card, author)
        return card_named(tx, card.id)

    def _free_children(self, tx: Transaction, parent: Card, finisher: Author) -> None:
        board = Author(BOARD.name, finisher.is_person)  # so that a wake counts if an agent caused it
        for child_id in dict.fromkeys(parent.children):
            child = tx.get(Card, child_id)
            if child and child.status == "todo" and parent.id in child.parents:
                self.move(tx, child, board, child.assignee, "ready")

    def _touch(self, tx: Transaction, card: Card, author: Author) -> Card:
        """A person's act renews the budget. An external agent's shows that it has had its notices."""
        if author.is_person and (root := root_of(tx, card)).wakes:
            tx.append(root, [BudgetRenewed()])
            return card_named(tx, card.id)
        agent = self.roster.agents.get(author.agent or "")
        return stop_work(tx, card) if agent and agent.external and agent.name == card.assignee else card

    def _wake(self, tx: Transaction, card: Card, author: Author, kind: NoticeType) -> None:
        """Tells the assignee of the card's latest event, unless agents have woken each other too often."""
        if author.is_person:
            self._notify(tx, card, author, kind)
        elif root_of(tx, card).wakes < WAKE_BUDGET:
            card = self._notify(tx, card, author, kind)
            tx.append(root_of(tx, card), [WakeCounted()])
        else:
            if not card.is_stopped:
                why = say("budget_exhausted", card.language, limit=WAKE_BUDGET)
                card = tx.append(card, [BudgetExhausted(), CardCommented(BOARD.name, why)])
            self.move(tx, card, BOARD, card.assignee, "blocked")

    def _notify(self, tx: Transaction, card: Card, author: Author, kind: NoticeType) -> Card:
        agent = self.roster.agents.get(card.assignee or "")
        is_own_act = author.agent == card.assignee  # a hosted agent's handler is started all the same, with no DM
        if agent is None or (is_own_act and agent.external):
            return card
        by_dm = bool(self.roster.board and agent.jid) and not is_own_act
        for_handler = not agent.external and kind != "card.status_changed"
        return tx.append(card, [NoticeOwed(card.position, kind, agent.name, by_dm, for_handler)])

    def _known(self, assignee: str | None) -> str | None:
        if assignee is None:
            return None
        found = self.roster.find(assignee)
        if found is None:
            raise Invalid("unknown_assignee", assignee=assignee, known=", ".join(self.roster.agents))
        return found.name


def stop_work(tx: Transaction, card: Card) -> Card:
    """Cancels the card's run, and settles its notices. That moves the fence of whichever handler has it."""
    if card.running:
        cancel_if_active(tx, card.running.run_id)
    is_open = any(notice.state != "handled" for notice in card.notices)
    return tx.append(card, [NoticesHandled(card.position)] if is_open else [])

"""What can happen to a card. Its notices have events of their own."""

from typing import Literal

from domain.events import Event
from domain.usage import Calls

CardStatus = Literal["todo", "ready", "running", "blocked", "done", "archived"]
Action = Literal["execute", "ask", "reassign", "reply", "ignore"]


class CardCreated(Event, frozen=True, tag="card.created"):
    title: str
    body: str
    priority: int
    by: str
    root: str | None = None  # if an agent made it from another card: the card whose budget it shares


class CardEdited(Event, frozen=True, tag="card.edited"):
    title: str
    body: str
    by: str


class CardPrioritised(Event, frozen=True, tag="card.prioritised"):
    priority: int


class ParentsChanged(Event, frozen=True, tag="card.parents_changed"):
    parents: tuple[str, ...]


class ChildLinked(Event, frozen=True, tag="card.child_linked"):
    child: str  # it may since have dropped this parent


class CardAssigned(Event, frozen=True, tag="card.assigned"):
    assignee: str | None
    by: str


class CardStatusChanged(Event, frozen=True, tag="card.status_changed"):
    status: CardStatus
    by: str


class CardCommented(Event, frozen=True, tag="card.commented"):
    author: str
    body: str


class CardTriaged(Event, frozen=True, tag="card.triaged"):
    action: Action
    by: str
    calls: Calls = ()
    found: tuple[str, ...] = ()  # what a search turned up, by reference
    documents: tuple[str, ...] = ()  # the soul and the handler's skill, as they were


class CardRunStarted(Event, frozen=True, tag="card.run_started"):
    run_id: str
    through: int  # the run was told of everything up to this position


class ReportOwed(Event, frozen=True, tag="card.report_owed"):
    agent: str
    text: str


class ReportSent(Event, frozen=True, tag="card.report_sent"):
    """Written just before the report leaves, so that it can never leave twice."""


class ReportDropped(Event, frozen=True, tag="card.report_dropped"):
    reason: str


class WakeCounted(Event, frozen=True, tag="card.wake_counted"):
    pass


class BudgetRenewed(Event, frozen=True, tag="card.budget_renewed"):
    pass


class BudgetExhausted(Event, frozen=True, tag="card.budget_exhausted"):
    pass

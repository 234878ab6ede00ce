"""A card on the kanban board. It has no owner, and names people only by their account's random id."""

from collections.abc import Iterator
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from domain.access import AGENT_PREFIX, Caller
from domain.aggregate import Aggregate
from domain.card_events import (
    BudgetExhausted,
    BudgetRenewed,
    CardAssigned,
    CardCommented,
    CardCreated,
    CardEdited,
    CardPrioritised,
    CardRunStarted,
    CardStatus,
    CardStatusChanged,
    ChildLinked,
    ParentsChanged,
    ReportDropped,
    ReportOwed,
    ReportSent,
    WakeCounted,
)
from domain.events import Event
from domain.moments import Moment
from domain.notice import (
    Notice,
    NoticeFailed,
    NoticeOwed,
    NoticeReceived,
    NoticeSent,
    NoticesHandled,
    evolve_notices,
)
from domain.text import Language, language_of
from domain.work import Job

CARD_PREFIX = "t_"
NOTICE = "notice"
WAKE_BUDGET = 10


class Author(Struct, frozen=True, gc=False):
    name: str
    is_person: bool  # also true of an agent that does what the owner has just told it to

    @property
    def agent(self) -> str | None:
        return self.name.removeprefix(AGENT_PREFIX) if self.name.startswith(AGENT_PREFIX) else None


BOARD = Author("board", is_person=False)
OWNER = Author("owner", is_person=True)  # over XMPP


def author_of(caller: Caller) -> Author:
    return Author(caller.user_id, is_person=False) if caller.role == "agent" else Author(caller.actor, is_person=True)


class Card(Aggregate, frozen=True, kw_only=True):
    kind = "card"

    title: str = ""
    body: str = ""
    title_by: str = ""
    body_by: str = ""
    status: CardStatus = "todo"
    assignee: str | None = None
    priority: int = 0
    parents: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    created_by: str = ""
    changed_at: Moment = ""  # by someone, and not just by the machinery
    root: str | None = None
    wakes: int = 0
    is_stopped: bool = False
    notices: tuple[Notice, ...] = ()
    turn: int = 0
    runs: tuple[str, ...] = ()
    running: CardRunStarted | None = None
    reports: tuple[ReportOwed, ...] = ()
    reports_ended: int = 0

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case CardCreated(title, body, priority, by, root):
                card = replace(self._worded(title, body, by), priority=priority, created_by=by, root=root)
            case CardCommented():
                card = self
            case CardEdited(title, body, by):
                card = self._worded(title, body, by)
            case CardPrioritised(priority):
                card = replace(self, priority=priority)
            case ParentsChanged(parents):
                card = replace(self, parents=parents)
            case CardAssigned(assignee):
                card = replace(self, assignee=assignee)
            case CardStatusChanged(status):
                card = replace(self, status=status)
            case _:
                return self._evolve_machinery(event, at)
        return replace(card, changed_at=at)

    def _worded(self, title: str, body: str, by: str) -> Self:
        card = self if title == self.title else replace(self, title=title, title_by=by)
        return card if body == self.body else replace(card, body=body, body_by=by)

    def _evolve_machinery(self, event: Event, at: Moment) -> Self:
        match event:
            case NoticeOwed(type=kind):
                is_stopped = self.is_stopped and kind == "card.status_changed"
                return replace(self, notices=evolve_notices(self.notices, event, at), is_stopped=is_stopped)
            case NoticeSent() | NoticeReceived() | NoticeFailed():
                return replace(self, notices=evolve_notices(self.notices, event, at))
            case NoticesHandled():
                return replace(self, notices=evolve_notices(self.notices, event, at), turn=self.turn + 1, running=None)
            case CardRunStarted(run_id):
                return replace(self, running=event, runs=(*self.runs, run_id))
            case ChildLinked(child):
                return replace(self, children=(*self.children, child))
            case ReportOwed():
                return replace(self, reports=(*self.reports, event))
            case ReportSent() | ReportDropped():
                return replace(self, reports=self.reports[1:], reports_ended=self.reports_ended + 1)
            case WakeCounted():
                return replace(self, wakes=self.wakes + 1)
            case BudgetRenewed():
                return replace(self, wakes=0)
            case BudgetExhausted():
                return replace(self, is_stopped=True)
        return self

    def jobs(self) -> Iterator[Job]:
        if notice := self.next_dm:
            yield Job(NOTICE, f"{notice.about}/{notice.failures}", not_before=notice.retry_at, queued_at=notice.about)
        if pending := [notice for notice in self.notices if notice.awaits_handler]:
            due = "" if self.running else min(notice.handler_may_start_at for notice in pending)
            priority = self.priority + 2**32 * bool(self.running)  # after a restart, the card in hand comes first
            kind = handling(pending[0].to)
            yield Job(kind, str(self.turn), not_before=due, priority=priority, queued_at=pending[0].about)
        if self.reports:
            yield Job(reporting(self.reports[0].agent), str(self.reports_ended))

    @property
    def next_dm(self) -> Notice | None:
        return min((n for n in self.notices if n.awaits_dm), key=lambda notice: notice.retry_at, default=None)

    @property
    def is_finished(self) -> bool:
        return self.status in ("done", "archived")

    @property
    def language(self) -> Language:
        return language_of(f"{self.title} {self.body}")


def handling(agent: str) -> str:
    return f"card:{agent}"


def reporting(agent: str) -> str:
    return f"report:{agent}"


def status_after(card: Card, assignee: str | None, wanted: CardStatus | None, *, is_waiting: bool) -> CardStatus:
    """Giving an open card to someone makes it ready. Nothing is ready with no assignee, or before its parents."""
    status = wanted or ("ready" if assignee != card.assignee and not card.is_finished else card.status)
    return "todo" if status == "ready" and (assignee is None or is_waiting) else status

"""A notice: word to a card's assignee that something happened to it. It is owed until it is handled."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event
from domain.moments import Moment, shifted

NoticeType = Literal["card.assigned", "card.commented", "card.status_changed"]

DM_GRACE_SECONDS = 10  # a hosted agent whose DM has not come by then is started from the log
MAX_FAILURES = 12
KEPT_WHEN_SETTLED = 20


class NoticeOwed(Event, frozen=True, tag="card.notice_owed"):
    about: int  # the position of the event that it tells of, by which it is known
    type: NoticeType
    to: str
    by_dm: bool
    for_handler: bool  # whether a handler of ours must act on it


class NoticeSent(Event, frozen=True, tag="card.notice_sent"):
    about: int


class NoticeReceived(Event, frozen=True, tag="card.notice_received"):
    about: int


class NoticeFailed(Event, frozen=True, tag="card.notice_failed"):
    about: int
    reason: str
    was_refused: bool  # and not merely held up by a link that is down


class NoticesHandled(Event, frozen=True, tag="card.notices_handled"):
    """Ends the handler's turn at the card, and settles every notice up to a position."""

    through: int


class Notice(Struct, frozen=True, gc=False):
    about: int
    type: NoticeType
    to: str
    by_dm: bool
    for_handler: bool
    created_at: Moment
    state: Literal["owed", "failed", "sent", "received", "handled"] = "owed"
    error: str | None = None
    failures: int = 0
    retry_at: Moment = ""

    @property
    def awaits_dm(self) -> bool:
        return self.by_dm and self.state in ("owed", "failed") and self.failures < MAX_FAILURES

    @property
    def awaits_handler(self) -> bool:
        return self.for_handler and self.state != "handled"

    @property
    def handler_may_start_at(self) -> Moment:
        return shifted(self.created_at, DM_GRACE_SECONDS) if self.by_dm and self.state != "received" else ""


def evolve_notices(notices: tuple[Notice, ...], event: Event, at: Moment) -> tuple[Notice, ...]:
    if isinstance(event, NoticeOwed):
        old, recent = notices[:-KEPT_WHEN_SETTLED], notices[-KEPT_WHEN_SETTLED:]
        new = Notice(event.about, event.type, event.to, event.by_dm, event.for_handler, at)
        return (*(notice for notice in old if notice.awaits_dm or notice.awaits_handler), *recent, new)
    return tuple(notice if notice.state == "handled" else _evolve(notice, event, at) for notice in notices)


def _evolve(notice: Notice, event: Event, at: Moment) -> Notice:
    match event:
        case NoticesHandled(through) if notice.about <= through:
            return replace(notice, state="handled", error=None)
        case NoticeReceived(notice.about):
            return replace(notice, state="received", error=None)
        case NoticeSent(notice.about) if notice.state != "received":
            return replace(notice, state="sent", error=None)
        case NoticeFailed(notice.about, reason, was_refused=True):
            failures = notice.failures + 1
            return replace(
                notice, state="failed", error=reason, failures=failures, retry_at=shifted(at, 5 * 2**failures)
            )
        case NoticeFailed(notice.about, reason):
            return replace(notice, state="failed", error=reason)
    return notice

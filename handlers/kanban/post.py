"""What the board and its agents send over XMPP. A notice may arrive twice; a report or an answer never does."""

import logging
from collections.abc import Callable
from typing import Any

import anyio

from domain.card import Card
from domain.card_events import ReportDropped, ReportSent
from domain.errors import Refusal
from domain.notice import NoticeFailed, NoticeSent
from domain.text import clipped, one_line
from handlers.attempt import Attempt
from handlers.kanban.office import Office
from handlers.outside.xmpp import Bounced, Link, LinkDown
from store.transaction import Transaction

PREFIX = "[Kanban]"
CONNECTING_SECONDS = 1
SEND_SECONDS = 10

logger = logging.getLogger(__name__)


class Notifier:
    def __init__(self, office: Office, link: Link) -> None:
        self._office = office
        self._link = link

    async def perform(self, attempt: Attempt[Card]) -> None:
        card, notice = attempt.state, attempt.state.next_dm
        assert notice
        agent = self._office.board.roster.agents.get(notice.to)
        text = f"{PREFIX} {notice.type} {card.id} #{notice.about}\n{one_line(card.title)}\n{self._office.url_of(card)}"
        while True:
            try:
                if agent is None or agent.jid is None:
                    raise Bounced(f"{notice.to} has no jid in agents.toml")
                with anyio.move_on_after(CONNECTING_SECONDS):
                    await self._link.wait_until_up()
                await self._link.send(agent.jid, text, message_id=f"{card.id}#{notice.about}")
                return await attempt.record(NoticeSent(notice.about))
            except Bounced as refusal:
                return await attempt.record(NoticeFailed(notice.about, clipped(str(refusal), 300), was_refused=True))
            except LinkDown as outage:
                reason = f"the board's XMPP link is down: {self._link.problem or outage}"
                await attempt.record(NoticeFailed(notice.about, reason, was_refused=False))
                await self._link.wait_until_up()

    def give_up(self, tx: Transaction, card: Card, reason: Refusal) -> None:
        if notice := card.next_dm:
            tx.append(card, [NoticeFailed(notice.about, str(reason), was_refused=True)])


class Reporter:
    def __init__(self, link: Link, owner: str) -> None:
        self._link = link
        self._owner = owner

    async def perform(self, attempt: Attempt[Card]) -> None:
        def mark_sent(tx: Transaction, card: Card) -> str:
            tx.append(card, [ReportSent()])
            return card.reports[0].text

        await send_once(attempt, self._link, self._owner, mark_sent)

    def give_up(self, tx: Transaction, card: Card, reason: Refusal) -> None:
        tx.append(card, [ReportDropped(str(reason))])


async def send_once(
    attempt: Attempt[Any], link: Link, to: str, mark_sent: Callable[[Transaction, Any], str], *, to_room: bool = False
) -> None:
    """Waits for a link that answers, commits `mark_sent`, and only then sends the text that it gives."""
    await link.wait_until_up()
    with anyio.move_on_after(SEND_SECONDS, shield=True):  # the commit ends the job, which would otherwise stop us
        text = await attempt.commit(mark_sent)
        try:
            await link.send(to, text, to_room=to_room)
        except (Bounced, LinkDown) as error:
            logger.warning("a message about %s may not have arrived: %s", attempt.state.id, error)

"""Where each message to an agent goes: a notice to its handler, the owner's words to that chat's session."""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import partial

from domain.access import AGENT_PREFIX
from domain.card import OWNER, Card
from domain.errors import OUTAGES
from domain.events import Event
from domain.notice import NoticeFailed, NoticeReceived
from domain.session import AgentSession, SessionOpened, hear, session_key
from domain.text import MAX_TEXT, clipped
from handlers.causes import SYSTEM, following, new_action
from handlers.kanban.post import PREFIX
from handlers.kanban.roster import Roster
from handlers.loops import repeat
from handlers.outside.xmpp import Incoming
from store.log import Log
from store.transaction import Transaction

MAX_WAITING = 10_000

_NOTICE = re.compile(r"\[Kanban\] card\.\w+ (t_[0-9a-f]{8}) #(\d{1,18})\b")
_SETTLED = ("received", "handled")
_MESSAGE_ID = re.compile(r"(t_[0-9a-f]{8})#(\d{1,18})")

logger = logging.getLogger(__name__)


class Inbox:
    """Messages are written to the log in the order that they came, and wait here while the database is away."""

    def __init__(self, log: Log, roster: Roster) -> None:
        self._log = log
        self._roster = roster
        self._queue: asyncio.Queue[tuple[Callable[[Transaction], None], str]] = asyncio.Queue(MAX_WAITING)

    def on_message(self, agent: str, message: Incoming) -> None:
        board, text = self._roster.board, message.text.strip()
        if text.startswith(PREFIX) and message.room is None:
            if board and message.sender == board.jid and (notice := _NOTICE.match(text)):
                self._put(partial(_about_notice, notice[1], NoticeReceived(int(notice[2])), agent), SYSTEM)
        elif message.sender == self._roster.owner and (message.room is None or _mentions(text, agent)):
            self._put(partial(_hear, agent, message), OWNER.name)

    def on_bounce(self, message_id: str, reason: str) -> None:
        if notice := _MESSAGE_ID.fullmatch(message_id):
            failed = NoticeFailed(int(notice[2]), clipped(reason, 300), was_refused=True)
            self._put(partial(_about_notice, notice[1], failed, None), SYSTEM)

    async def run(self) -> None:
        await repeat(self._write_next)

    def _put(self, command: Callable[[Transaction], None], actor: str) -> None:
        if self._queue.full():
            logger.warning("too many XMPP messages are waiting for the database, so one was dropped")
        else:
            self._queue.put_nowait((command, actor))

    async def _write_next(self) -> None:
        command, actor = await self._queue.get()
        while True:
            try:
                return await self._log.run(command, new_action(actor), urgent=True)
            except OUTAGES:
                await asyncio.sleep(0.5)


def _about_notice(card_id: str, event: NoticeReceived | NoticeFailed, agent: str | None, tx: Transaction) -> None:
    """A DM is only a hint. It counts if the log says that this agent is owed this notice, and has yet to have it."""
    card = tx.get(Card, card_id)
    if card is None:
        return
    for notice in card.notices:
        if notice.about == event.about and agent in (None, notice.to) and notice.state not in _SETTLED:
            tx.cause = following(card)
            tx.append(card, [event])


def _hear(agent: str, message: Incoming, tx: Transaction) -> None:
    peer = message.room or message.sender
    session = tx.find(AgentSession, session_key(agent, peer))
    if session is None:
        opened: list[Event] = [SessionOpened(agent, peer, message.room is not None)]
        session = tx.append(AgentSession(id=tx.new_id("session"), owner=AGENT_PREFIX + agent), opened)
    tx.append(session, hear(session, message.text.strip()[:MAX_TEXT], message.id))


def _mentions(text: str, agent: str) -> bool:
    """Chinese may follow the name with no space, but @writer2 is not @writer, and nor is a@writer."""
    return re.search(rf"(?<![A-Za-z0-9_.])[@＠]{re.escape(agent)}(?![A-Za-z0-9_-])", text, re.IGNORECASE) is not None

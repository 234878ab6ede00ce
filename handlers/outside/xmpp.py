"""One XMPP account, kept online: what it hears, and what it sends."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence
from uuid import uuid4
from xml.etree.ElementTree import Element

from cachetools import LRUCache
from msgspec import Struct

from domain.text import storable
from handlers.outside import xmpp_stanzas as stanzas
from handlers.outside.xmpp_account import XmppLogin, XmppServer
from handlers.outside.xmpp_connection import Connection, LinkDown, NeedsMending
from handlers.outside.xmpp_room import Room
from handlers.outside.xmpp_stanzas import CLIENT, DELAY, FORWARDED, MUC_USER, RECEIPTS

__all__ = ["Bounced", "Incoming", "Link", "LinkDown"]

logger = logging.getLogger(__name__)

RESOURCE = "ibbot"  # fixed, so that a new login replaces one that the server still believes in
PING_INTERVAL = 15.0
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0
PAUSE_FOR_MENDING = 60.0


class Incoming(Struct, frozen=True):
    sender: str  # the real, bare JID, in a room too
    text: str
    room: str | None
    id: str  # chosen by the sender; may be empty


class Bounced(Exception):
    """The server refused a message. Its text is the reason."""


class _Sent(Struct):
    to: str
    is_awaited: bool = True
    refusal: str | None = None


class Link:
    """The callbacks run on the event loop. `on_bounce` gets the id and reason of an error that `send` did not see."""

    def __init__(
        self,
        login: XmppLogin,
        server: XmppServer,
        *,
        rooms: Sequence[str] = (),
        nick: str = "",
        on_message: Callable[[Incoming], None] | None = None,
        on_bounce: Callable[[str, str], None] | None = None,
    ) -> None:
        self.problem: str | None = "not connected yet"
        self._login = login
        self._server = server
        self._room_jids = rooms
        self._nick = nick or login.jid.partition("@")[0]
        self._on_message = on_message
        self._on_bounce = on_bounce
        self._up = asyncio.Event()
        self._connection: Connection | None = None
        self._rooms: dict[str, Room] = {}
        self._sent: LRUCache[str, _Sent] = LRUCache(10_000)

    @property
    def is_up(self) -> bool:
        return self._up.is_set()

    @property
    def room_problems(self) -> dict[str, str]:
        return {jid: room.problem for jid, room in self._rooms.items() if room.problem}

    async def wait_until_up(self) -> None:
        await self._up.wait()

    async def run(self) -> None:
        """Keeps the account online until cancelled."""
        pause = FIRST_PAUSE
        while True:
            started = time.monotonic()
            try:
                await self._stay_online()
            except NeedsMending as why:
                self._report(str(why))
                pause = PAUSE_FOR_MENDING
            except Exception as why:
                self._report(str(why) if isinstance(why, LinkDown) else repr(why))
                has_lasted = time.monotonic() - started > LONGEST_PAUSE
                pause = FIRST_PAUSE if has_lasted else min(pause * 2, LONGEST_PAUSE)
            await asyncio.sleep(pause * random.uniform(0.5, 1))

    async def send(self, to: str, text: str, *, to_room: bool = False, message_id: str | None = None) -> None:
        """Returns once the server has taken it. After LinkDown it may or may not have; it is never sent again."""
        recipient = stanzas.bare_jid(to)
        if not recipient:
            raise Bounced(f"{to!r} is not an XMPP address")
        if not self._connection or not self.is_up:
            raise LinkDown(self.problem)
        message = stanzas.message(recipient, text, message_id or uuid4().hex, to_room=to_room)
        sent = self._sent[message.attrib["id"]] = _Sent(recipient)
        try:
            self._connection.write(message)
            await self._connection.confirm()
        finally:
            sent.is_awaited = False
        if sent.refusal:
            raise Bounced(sent.refusal)

    async def try_out(self) -> None:
        """Logs in and out, disturbing no running link. With no presence, it is given no offline messages."""
        connection = Connection(self._login, self._server, f"{RESOURCE}-doctor-{uuid4().hex[:8]}", lambda _: True)
        try:
            await connection.log_in()
        finally:
            await connection.log_out()

    async def _stay_online(self) -> None:
        connection = self._connection = Connection(self._login, self._server, RESOURCE, self._take)
        self._rooms = {jid: Room(jid, self._nick, connection) for jid in self._room_jids}
        stays: list[asyncio.Task[None]] = []
        try:
            await connection.log_in()
            connection.write(stanzas.presence())
            for room in self._rooms.values():
                room.join()
                stays.append(asyncio.create_task(room.stay()))
            await connection.confirm()
            self.problem = None
            self._up.set()
            while True:
                await connection.idle(PING_INTERVAL)
                await connection.confirm()
        finally:
            self._up.clear()
            self.problem = self.problem or "disconnected"
            for stay in stays:
                stay.cancel()
            await connection.log_out()

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            logger.warning("%s is offline: %s", self._login.jid, problem)
        self.problem = problem

    def _take(self, stanza: Element) -> bool:
        """False leaves it to slixmpp, which accepts a request to add this account as a contact."""
        origin = stanzas.bare_jid(stanza.get("from", ""))
        room = self._rooms.get(origin or "")
        if stanza.tag == f"{CLIENT}presence":
            if room:
                room.note_presence(stanza)
            return stanza.get("type") != "subscribe"
        if stanza.get("type") == "error":
            self._take_bounce(stanza, origin)
        elif room:
            self._take_from_room(stanza, room)
        elif origin:
            self._take_direct(stanza, origin)
        return True

    def _take_bounce(self, error: Element, origin: str | None) -> None:
        sent = self._sent.get(error.get("id", ""))
        if not sent or sent.refusal:
            return
        if origin not in (None, sent.to, sent.to.rpartition("@")[2], self._login.jid.rpartition("@")[2]):
            return  # only the recipient, or a server on the way, can refuse it
        sent.refusal = stanzas.reason_of(error)
        if self._on_bounce and not sent.is_awaited:
            self._on_bounce(error.attrib["id"], sent.refusal)

    def _take_from_room(self, message: Element, room: Room) -> None:
        if message.get("type") != "groupchat" or message.find(DELAY) is not None:  # private, or history
            return
        nick = message.attrib["from"].partition("/")[2]
        if not nick:
            room.note_announcement(message)
        elif (sender := room.real_jid_of(nick)) and sender != self._login.jid:
            self._pass_on(message, sender, room.jid)

    def _take_direct(self, message: Element, sender: str) -> None:
        is_through_a_room = message.find(f"{MUC_USER}x") is not None
        if message.get("type", "normal") not in ("chat", "normal") or is_through_a_room:
            return
        self._pass_on(message, sender, None)
        if self._connection and message.get("id") and message.find(f"{RECEIPTS}request") is not None:
            self._connection.write(stanzas.receipt(message))

    def _pass_on(self, message: Element, sender: str, room: str | None) -> None:
        text = message.findtext(f"{CLIENT}body", "")
        is_forward = message.find(f".//{FORWARDED}") is not None
        if self._on_message and text.strip() and not is_forward:
            self._on_message(Incoming(sender, storable(text), room, stanzas.id_of(message)))

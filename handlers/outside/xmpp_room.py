"""A stay in one chat room: getting in, getting back in, and knowing who is behind each nickname."""

import asyncio
import logging
import secrets
from contextlib import suppress
from xml.etree.ElementTree import Element

import anyio

from handlers.outside import xmpp_stanzas as stanzas
from handlers.outside.xmpp_connection import PATIENCE, Connection, LinkDown
from handlers.outside.xmpp_stanzas import MUC_USER

logger = logging.getLogger(__name__)

CHECK_INTERVAL = 60.0
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0

# Status codes of XEP-0045.
ABOUT_US, NEWLY_CREATED = "110", "201"
SHOWS_JIDS, NOW_SHOWS_JIDS, NOW_HIDES_JIDS = "100", "172", "173"

# A ping to our own nickname that fails in one of these ways still found us there (XEP-0410).
_STILL_INSIDE = {"service-unavailable", "feature-not-implemented"}
_HIDES_JIDS = "it hides real JIDs, so nobody is heard: let anyone see them"


class Room:
    """Lives as long as one connection."""

    def __init__(self, jid: str, nick: str, connection: Connection) -> None:
        self.jid = jid
        self.problem: str | None = "not joined yet"
        self._wanted_nick = self._nick = nick
        self._connection = connection
        self._real_jids: dict[str, str] = {}
        self._is_inside = False
        self._shows_jids = False
        self._put_out = asyncio.Event()

    def real_jid_of(self, nick: str) -> str | None:
        return self._real_jids.get(nick)

    def join(self) -> None:
        self._is_inside = False
        self._put_out.clear()
        self._real_jids.clear()
        self._connection.write(stanzas.join(self.jid, self._nick))

    async def stay(self) -> None:
        """Joins again whenever we are out, until the connection ends."""
        pause = FIRST_PAUSE
        with suppress(LinkDown):
            while True:
                with anyio.move_on_after(CHECK_INTERVAL):
                    await self._put_out.wait()
                if await self._is_still_inside():
                    pause = FIRST_PAUSE
                else:
                    await anyio.sleep(pause)
                    pause = min(pause * 2, LONGEST_PAUSE)
                    self.join()

    def note_presence(self, presence: Element) -> None:
        nick = presence.get("from", "").partition("/")[2]
        item = presence.find(f"{MUC_USER}x/{MUC_USER}item")
        codes = _codes_in(presence)
        if presence.get("type") == "error":
            if stanzas.condition_of(presence) == "conflict":  # the nickname is taken, and any other will do
                self._nick = f"{self._wanted_nick}-{secrets.token_hex(2)}"
            self._note_out(f"cannot join ({stanzas.reason_of(presence)})")
            return

        is_present = presence.get("type") is None
        if is_present and item is not None and (real_jid := stanzas.bare_jid(item.get("jid", ""))):
            self._real_jids[nick] = real_jid
        else:
            self._real_jids.pop(nick, None)

        if ABOUT_US in codes and not is_present:
            self._note_out("was put out of the room")
        elif ABOUT_US in codes and not self._is_inside:
            self._is_inside, self._nick = True, nick
            if NEWLY_CREATED in codes:
                self._connection.write(stanzas.open_room(self.jid))
            self._shows_jids |= SHOWS_JIDS in codes
            is_moderator = item is not None and item.get("role") == "moderator"
            self._report(None if self._shows_jids or is_moderator else _HIDES_JIDS)

    def note_announcement(self, message: Element) -> None:
        """A room does not say who is who when it starts or stops showing that, so we come in afresh."""
        if change := _codes_in(message) & {NOW_SHOWS_JIDS, NOW_HIDES_JIDS}:
            self._shows_jids = NOW_SHOWS_JIDS in change
            self.join()

    async def _is_still_inside(self) -> bool:
        """A room's service can restart, and forget us without a word."""
        if not self._is_inside:
            return False
        answer = await self._connection.ask(stanzas.ping(f"{self.jid}/{self._nick}"), PATIENCE)
        return answer is None or answer.get("type") == "result" or stanzas.condition_of(answer) in _STILL_INSIDE

    def _note_out(self, why: str) -> None:
        self._is_inside = self._shows_jids = False
        self._put_out.set()
        self._report(why)

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            logger.warning("%s in %s: %s", self._wanted_nick, self.jid, problem)
        self.problem = problem


def _codes_in(stanza: Element) -> set[str | None]:
    return {status.get("code") for status in stanza.iterfind(f"{MUC_USER}x/{MUC_USER}status")}

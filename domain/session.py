"""An agent's session in one chat: the owner's messages there, answered one at a time."""

from collections.abc import Iterable
from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.events import Event
from domain.moments import Moment
from domain.work import Job

REMEMBERED_IDS = 50
MAX_WAITING = 100


class SessionOpened(Event, frozen=True, tag="session.opened"):
    agent: str
    peer: str  # the owner's JID, or a room's
    is_room: bool


class MessageHeard(Event, frozen=True, tag="session.heard"):
    text: str
    message_id: str


class ChatRunStarted(Event, frozen=True, tag="session.run_started"):
    run_id: str


class MessageAnswered(Event, frozen=True, tag="session.answered"):
    """Written just before the answer leaves, so that it can never leave twice. An answer's text is its run's."""

    card: str | None  # the card that "that one" would now mean
    was_sent: bool = True


class AgentSession(Aggregate, frozen=True, kw_only=True):
    kind = "session"

    agent: str = ""
    peer: str = ""
    is_room: bool = False
    waiting: tuple[str, ...] = ()
    recent_ids: tuple[str, ...] = ()
    answered: int = 0
    run_id: str | None = None
    card: str | None = None

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case SessionOpened(agent, peer, is_room):
                return replace(self, agent=agent, peer=peer, is_room=is_room)
            case MessageHeard(text, message_id):
                recent = (*self.recent_ids, message_id)[-REMEMBERED_IDS:]
                return replace(self, waiting=(*self.waiting, text), recent_ids=recent)
            case ChatRunStarted(run_id):
                return replace(self, run_id=run_id)
            case MessageAnswered(card):
                return replace(self, waiting=self.waiting[1:], answered=self.answered + 1, run_id=None, card=card)
        return self

    def keys(self) -> tuple[str, ...]:
        return (session_key(self.agent, self.peer),)

    def jobs(self) -> Iterable[Job]:
        return (Job(chatting(self.agent), str(self.answered)),) if self.waiting else ()


def session_key(agent: str, peer: str) -> str:
    return f"session:{agent}:{peer}"


def chatting(agent: str) -> str:
    return f"chat:{agent}"


def hear(session: AgentSession, text: str, message_id: str) -> list[Event]:
    """A message that is delivered again is heard once."""
    is_repeat = message_id and message_id in session.recent_ids
    return [] if is_repeat or len(session.waiting) >= MAX_WAITING else [MessageHeard(text, message_id)]

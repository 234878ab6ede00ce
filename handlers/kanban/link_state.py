"""How an agent's XMPP link is, in a form that one node can tell another."""

import msgspec
from msgspec import Struct

from handlers.outside.xmpp import Link


class LinkState(Struct, frozen=True):
    is_up: bool = False
    problem: str | None = None


def state_of(link: Link) -> LinkState:
    rooms = "; ".join(f"{room}: {why}" for room, why in link.room_problems.items())
    return LinkState(link.is_up, link.problem or rooms or None)


def read_states(note: str) -> dict[str, LinkState]:
    return msgspec.json.decode(note or "{}", type=dict[str, LinkState])

"""The one rule for what of a stream a caller sees, in its events, its state, a trace, a search or the live feed."""

from enum import IntEnum

from domain.access import Caller, Right
from domain.card import CARD_PREFIX


class Sight(IntEnum):
    NOTHING = 0
    OUTLINE = 1  # that each event happened, without its data
    EVERYTHING = 2


_USERS_WORK = {"ibbot", "rtagent", "preferences"}
_LIFE = {"memoir", "conversation", "passage"}
_OPEN_TO_AUDIT = _USERS_WORK | {"allowance", "doc", "erasure", "session", "t"}


def sight_of(caller: Caller, stream: str, owner: str | None) -> Sight:
    """It goes by the prefix of the stream's id. One that is not named here shows its data to nobody."""
    prefix = stream.partition("_")[0]
    if prefix in _USERS_WORK and caller.may(Right.TASKS) and (owner == caller.user_id or caller.may(Right.ANY_USER)):
        return Sight.EVERYTHING
    if stream.startswith(CARD_PREFIX) and caller.may(Right.BOARD):
        return Sight.EVERYTHING
    if prefix in _LIFE and caller.may(Right.MEMOIR) and owner == caller.user_id:
        return Sight.EVERYTHING
    if caller.may(Right.AUDIT):
        return Sight.EVERYTHING if prefix in _OPEN_TO_AUDIT else Sight.OUTLINE
    return Sight.NOTHING

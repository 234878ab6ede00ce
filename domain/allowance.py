"""One person's requests on one day (UTC). Anyone may register, so what they may ask for is bounded."""

from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.errors import TooMany
from domain.events import Event
from domain.moments import Moment, seconds_between, shifted


class AllowanceSpent(Event, frozen=True, tag="allowance.spent"):
    pass


class Allowance(Aggregate, frozen=True, kw_only=True):
    kind = "allowance"

    spent: int = 0

    def evolve(self, event: Event, at: Moment) -> Self:
        return replace(self, spent=self.spent + 1)

    def keys(self) -> tuple[str, ...]:
        return (allowance_key(str(self.owner), self.created_at),)


def allowance_key(user_id: str, at: Moment) -> str:
    return f"allowance:{at[:10]}:{user_id}"


def spend(allowance: Allowance, limit: int, now: Moment) -> list[Event]:
    if allowance.spent >= limit:
        midnight = shifted(f"{now[:10]}T00:00:00.000Z", 24 * 3600)
        raise TooMany("daily_limit", limit=limit, retry_after=int(seconds_between(now, midnight)) + 1)
    return [AllowanceSpent()]

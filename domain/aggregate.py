"""What every aggregate has."""

from collections.abc import Iterable
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record
from domain.moments import Moment
from domain.work import Claim, Job, StaleAttempt, WorkClaimed, evolve_claims


class Aggregate(Struct, frozen=True, kw_only=True):
    """The state of one stream. A stream has one owner, and is erased whole."""

    kind: ClassVar[str]  # its topics start with this

    id: str
    owner: str | None
    version: int = 0
    first_position: int = 0
    position: int = 0
    correlation_id: str = ""
    created_at: Moment = ""
    updated_at: Moment = ""
    attempts: int = 0
    claims: dict[str, Claim] = {}

    def evolve(self, event: Event, at: Moment) -> Self:
        raise NotImplementedError

    def keys(self) -> tuple[str, ...]:
        """The names that it can be found by. No two streams hold the same key."""
        return ()

    def jobs(self) -> Iterable[Job]:
        return ()

    def apply(self, record: Record) -> Self:
        event, at = record.event, record.at
        state = self.evolve(event, at)
        attempts = event.attempt if isinstance(event, WorkClaimed) else self.attempts
        claims = self.claims
        if claims or attempts != self.attempts:
            claims = evolve_claims(claims, state.jobs(), event, at)
        return replace(
            state,
            version=record.version,
            first_position=self.first_position or record.position,
            position=record.position,
            correlation_id=record.correlation_id,
            created_at=self.created_at or at,
            updated_at=at,
            attempts=attempts,
            claims=claims,
        )

    def is_held(self, kind: str, attempt: int) -> bool:
        claim = self.claims.get(kind)
        return claim is not None and claim.attempt == attempt and claim.node != ""


def claim(state: Aggregate, kind: str, node: str, now: Moment) -> list[Event]:
    """Takes the job, if it is there to take."""
    job = next((job for job in state.jobs() if job.kind == kind), None)
    earlier = state.claims.get(kind)
    if job is None or job.waiting or job.not_before > now or (earlier and (earlier.node or earlier.not_before > now)):
        raise StaleAttempt(state.id)
    return [WorkClaimed(kind, job.key, state.attempts + 1, node)]

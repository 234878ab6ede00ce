"""Work to do. An aggregate says which jobs it needs done; a worker claims one before it starts.

A claim's attempt number is a fence. It stops holding the moment that the job ends, changes or starts to wait, so
whatever its worker brings afterwards is refused.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event
from domain.moments import Moment

MAX_TRIES = 5


class Job(Struct, frozen=True, gc=False):
    kind: str  # an aggregate has at most one job of each kind at a time
    key: str = ""  # tells one piece of work from the next of the same kind
    waiting: bool = False  # for a person: nobody may take it, but its time runs
    after: str = ""  # a stream whose work must end first
    not_before: Moment = ""
    priority: int = 0  # the highest goes first
    queued_at: int = 0  # then the lowest position; by default, that of the stream's first event


class Claim(Struct, frozen=True, gc=False):
    key: str
    attempt: int
    node: str  # empty once released
    tries: int  # attempts in a row that got nowhere
    first_at: Moment
    not_before: Moment = ""


class WorkClaimed(Event, frozen=True, tag="work.claimed"):
    kind: str
    key: str
    attempt: int
    node: str


class WorkReleased(Event, frozen=True, tag="work.released"):
    kind: str
    reason: str
    not_before: Moment = ""
    counts_as_try: bool = True


class StaleAttempt(Exception):
    """The work was cancelled, ended or given to another since this attempt claimed it."""


def evolve_claims(claims: dict[str, Claim], jobs: Iterable[Job], event: Event, at: Moment) -> dict[str, Claim]:
    """The claims after `event`, given the jobs that remain."""
    kept = {}
    for job in jobs:
        claim = claims.get(job.kind)
        if claim and claim.key != job.key:
            claim = None
        if isinstance(event, WorkClaimed) and event.kind == job.kind:
            tries, first_at = (claim.tries, claim.first_at) if claim else (0, at)
            claim = Claim(job.key, event.attempt, event.node, tries + 1, first_at)
        elif claim is None:
            continue
        elif isinstance(event, WorkReleased) and event.kind == job.kind:
            tries = claim.tries if event.counts_as_try else claim.tries - 1
            claim = replace(claim, node="", tries=tries, not_before=event.not_before)
        elif job.waiting:
            claim = replace(claim, node="", tries=0)
        elif claim.tries > 1 and not isinstance(event, WorkClaimed | WorkReleased):
            claim = replace(claim, tries=1)  # it moved on, so the earlier tries are forgiven
        kept[job.kind] = claim
    return kept

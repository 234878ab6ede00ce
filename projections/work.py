"""Work to do: a row for each job that some aggregate needs done, and who has it."""

from collections.abc import Iterator

from msgspec import Struct

from domain.aggregate import Aggregate
from domain.moments import Moment
from store.database import Database
from store.tables import Index
from store.views import View


class WorkRow(Struct, gc=False):
    key: str
    stream: str
    kind: str
    rank: int
    position: int
    node: str  # empty while nobody has it
    attempt: int
    waiting: int
    after_stream: str
    not_before: Moment
    first_claimed_at: Moment


WORK = View("work", WorkRow, Index("kind, node, waiting, rank, position"), Index("stream"), version=1)


@WORK.from_state(Aggregate)
def _jobs(state: Aggregate) -> Iterator[WorkRow]:
    for job in state.jobs():
        claim = state.claims.get(job.kind)
        yield WorkRow(
            key=f"{state.id}/{job.kind}",
            stream=state.id,
            kind=job.kind,
            rank=-job.priority,
            position=job.queued_at or state.first_position,
            node=claim.node if claim else "",
            attempt=claim.attempt if claim else 0,
            waiting=int(job.waiting),
            after_stream=job.after,
            not_before=max(job.not_before, claim.not_before if claim else ""),
            first_claimed_at=claim.first_at if claim else "",
        )


def ready(db: Database, kind: str, now: Moment, limit: int) -> list[WorkRow]:
    return WORK.select(
        db,
        """WHERE kind = ? AND node = '' AND waiting = 0 AND not_before <= ?
           AND (after_stream = '' OR NOT EXISTS (SELECT 1 FROM work AS other WHERE other.stream = work.after_stream))
           ORDER BY rank, position LIMIT ?""",
        kind,
        now,
        limit,
    )


def claimed(db: Database, kind: str) -> list[WorkRow]:
    return WORK.select(db, "WHERE kind = ? AND node > ''", kind)


def begun_before(db: Database, kind: str, moment: Moment) -> list[WorkRow]:
    return WORK.select(db, "WHERE kind = ? AND first_claimed_at > '' AND first_claimed_at <= ?", kind, moment)


def counts(db: Database) -> dict[str, int]:
    return dict(db.query("SELECT kind, count(*) FROM work GROUP BY kind"))

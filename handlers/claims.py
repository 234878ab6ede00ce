"""The commands that start and end a claim on a job."""

import random
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from domain.aggregate import Aggregate
from domain.errors import Refusal
from domain.events import Cause
from domain.messages import Duration
from domain.moments import seconds_between, shifted
from domain.work import MAX_TRIES, StaleAttempt, WorkReleased
from handlers.attempt import WorkKind
from handlers.causes import SYSTEM, following
from store.log import Log
from store.transaction import Transaction

T = TypeVar("T")

CLOCK_SLACK_SECONDS = 0.05


def act_on(log: Log, stream: str, decide: Callable[[Transaction, Aggregate], T]) -> Awaitable[T]:
    """A command of the system's own, caused by the stream's latest event."""

    def command(tx: Transaction) -> T:
        state = tx.get(Aggregate, stream)
        if state is None:
            raise StaleAttempt(stream)
        tx.cause = following(state)
        return decide(tx, state)

    return log.run(command, Cause(SYSTEM, ""), urgent=True)


def release(tx: Transaction, state: Aggregate, kind: WorkKind[Any], reason: str, *, counts_as_try: bool = True) -> None:
    tries = state.claims[kind.name].tries
    if counts_as_try and tries >= MAX_TRIES:
        kind.doer.give_up(tx, state, Refusal("gave_up", tries=tries, reason=reason))
        return
    # The jitter parts a job that kills the process from the innocent ones that were running beside it.
    not_before = shifted(tx.now, random.uniform(0, 2 ** (tries - 2))) if counts_as_try and tries > 1 else ""
    tx.append(state, [WorkReleased(kind.name, reason, not_before, counts_as_try)])


def time_out(tx: Transaction, state: Aggregate, kind: WorkKind[Any]) -> None:
    taken = state.claims.get(kind.name)
    if taken and seconds_between(taken.first_at, tx.now) >= kind.timeout - CLOCK_SLACK_SECONDS:
        kind.doer.give_up(tx, state, Refusal("timed_out", limit=Duration(kind.timeout)))

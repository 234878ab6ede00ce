"""One worker's hold on one job. All that it writes passes the fence."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import anyio
from msgspec import Struct

from domain.aggregate import Aggregate
from domain.errors import Refusal, Unavailable
from domain.events import Event
from domain.work import StaleAttempt
from handlers.causes import following
from store.log import Log
from store.transaction import Transaction

T = TypeVar("T")
A = TypeVar("A", bound=Aggregate)

RETRY_SECONDS = 0.5


class Attempt(Generic[A]):
    def __init__(self, log: Log, kind: str, state: A) -> None:
        self.log = log
        self.kind = kind
        self.state = state
        self.number = state.claims[kind].attempt

    async def record(self, *events: Event) -> None:
        await self.commit(lambda tx, state: tx.append(state, events))

    async def commit(self, decide: Callable[[Transaction, A], T]) -> T:
        """Raises StaleAttempt if the job is no longer ours. Waits out an outage, to keep what was already paid for."""

        def fenced(tx: Transaction) -> tuple[T, A]:
            state = tx.get(type(self.state), self.state.id)
            if state is None or not state.is_held(self.kind, self.number):
                raise StaleAttempt(self.state.id)
            return decide(tx, state), tx.get(type(state), state.id) or state

        while True:
            try:
                result, self.state = await self.log.run(fenced, following(self.state), urgent=True)
                return result
            except Unavailable:
                await anyio.sleep(RETRY_SECONDS)


class Doer(Protocol[A]):
    """A feature's side of the bargain with the worker."""

    async def perform(self, attempt: Attempt[A], /) -> None:
        """Its last commit must end the job, or make it wait."""

    def give_up(self, tx: Transaction, state: A, reason: Refusal, /) -> None:
        """Ends the job where the user will see why."""


class WorkKind(Struct, Generic[A], frozen=True):
    name: str
    doer: Doer[A]
    limit: int  # at once, on one node
    timeout: float  # seconds from the first claim
    is_duty: bool = False  # done by one node only, the one that has the XMPP links

"""This node's lease on its work, and on the duties that only one node may have.

The database decides both: the duties fall to whichever node has been alive the longest by its clock.
"""

import asyncio
from collections.abc import Awaitable, Callable

import anyio

from domain.errors import OUTAGES
from store.log import Log
from store.nodes import Heartbeat

BEATS_PER_LEASE = 5


class Lease:
    def __init__(self, log: Log, node: str, seconds: float, note: Callable[[], str]) -> None:
        self.node = node
        self.interval = seconds / BEATS_PER_LEASE
        self.living: list[Heartbeat] = []
        self._log = log
        self._seconds = seconds - self.interval  # one beat short, so that a loss is also noticed within the lease
        self._note = note
        self._renewed = asyncio.Event()
        self._duty: anyio.CancelScope | None = None
        self._valid_until = self._patient_until = 0.0

    @property
    def is_senior(self) -> bool:
        return bool(self.living) and self.living[0].node == self.node

    @property
    def seniors_note(self) -> str:
        return self._note() if self.is_senior or not self.living else self.living[0].note

    @property
    def may_judge_others(self) -> bool:
        """Not just after an outage, when they could not beat either."""
        return anyio.current_time() > self._patient_until

    async def renew(self) -> None:
        asked_at = anyio.current_time()
        try:
            self.living = await self._log.heartbeat(self.node, self._seconds, self._note())
        except OUTAGES:
            self._patient_until = anyio.current_time() + self._seconds / 2
            raise
        self._valid_until = asked_at + self._seconds if self._log.storage.db.is_shared else float("inf")
        if self._duty:
            self._duty.deadline = self._valid_until if self.is_senior else 0
        self._renewed.set()

    async def give_up(self) -> None:
        await self._log.heartbeat(self.node, 0, "")

    async def when_senior(self, duties: Callable[[], Awaitable[None]]) -> None:
        """Runs them until another node is senior, or until this one has been cut off for as long as its lease."""
        while not (self.is_senior and anyio.current_time() < self._valid_until):
            self._renewed.clear()
            await self._renewed.wait()
        with anyio.CancelScope(deadline=self._valid_until) as self._duty:
            await duties()

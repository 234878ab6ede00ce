"""The tracker: finds work that is late, or that a dead server, a lost wake-up or a lost reply has left."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import anyio

from domain.aggregate import Aggregate
from domain.errors import OUTAGES
from domain.moments import Moment, shifted
from domain.work import StaleAttempt
from handlers.claims import act_on, release, time_out
from handlers.lease import Lease
from handlers.loops import Chore, repeat
from handlers.worker import Lane, Worker
from projections import work
from projections.work import WorkRow
from store import clock
from store.log import Log
from store.transaction import Transaction


class Tracker:
    def __init__(self, log: Log, worker: Worker, lease: Lease, check_interval: float) -> None:
        self.lease = lease
        self.check_interval = check_interval
        self.checks_performed = 0
        self.last_check: Moment | None = None
        self.is_running = False
        self._log = log
        self._worker = worker

    @asynccontextmanager
    async def running(self, duties: Sequence[Chore]) -> AsyncIterator[None]:
        """Runs the worker too, and hands its work over at the end. `duties` run on one node only."""
        lease = self.lease
        await lease.renew()  # before any claim, or another node might take this one for dead
        async with anyio.create_task_group() as group:
            group.start_soon(self._worker.run)
            group.start_soon(repeat, lease.renew, lease.interval)
            group.start_soon(repeat, partial(lease.when_senior, partial(self._do_duty, duties)))
            group.start_soon(repeat, self._free_the_work_of_the_dead, lease.interval)
            group.start_soon(repeat, self._check, self.check_interval)
            self.is_running = True
            yield
            self.is_running = False
            group.cancel_scope.cancel()
        with suppress(*OUTAGES):
            await self._release_where(lambda row: row.node == lease.node, "handed over", counts_as_try=False)
            await lease.give_up()

    async def _do_duty(self, duties: Sequence[Chore]) -> None:
        await self._free_the_work_of_the_dead()  # so that a card in hand is taken up before the next
        async with anyio.create_task_group() as group:
            for duty in duties:
                group.start_soon(duty)
            with self._worker.on_duty():
                await anyio.sleep_forever()

    async def _free_the_work_of_the_dead(self) -> None:
        if holders := {row.node for row in await self._claimed()} - {self.lease.node}:
            await self.lease.renew()  # after the claims were read, so that a node which has just started is seen
            lost = holders - {heartbeat.node for heartbeat in self.lease.living}
            if lost and self.lease.may_judge_others:
                await self._release_where(lambda row: row.node in lost, "its server stopped")

    async def _check(self) -> None:
        for lane in self._worker.lanes.values():
            lane.look()
            await self._end_late_work(lane)
            await self._stop_lost_work(lane)
        await self._release_where(self._is_forgotten, "its server let go of it", counts_as_try=False)
        self.checks_performed += 1
        self.last_check = clock.now()

    async def _end_late_work(self, lane: Lane) -> None:
        kind = lane.kind
        for row in await self._log.read(work.begun_before, kind.name, shifted(clock.now(), -kind.timeout)):
            with suppress(StaleAttempt):
                await act_on(self._log, row.stream, partial(time_out, kind=kind))

    async def _stop_lost_work(self, lane: Lane) -> None:
        running = [(stream, held.attempt, held.scope) for stream, held in lane.held.items() if held.attempt]
        claims = {(row.stream, row.attempt) for row in await self._log.read(work.claimed, lane.kind.name)}
        for stream, attempt, scope in running:
            if (stream, attempt) not in claims:
                scope.cancel()

    def _is_forgotten(self, row: WorkRow) -> bool:
        return row.node == self._worker.node and row.stream not in self._worker.lanes[row.kind].held

    async def _claimed(self) -> list[WorkRow]:
        kinds = list(self._worker.lanes)
        return await self._log.read(lambda db: [row for kind in kinds for row in work.claimed(db, kind)])

    async def _release_where(self, test: Callable[[WorkRow], bool], reason: str, *, counts_as_try: bool = True) -> None:
        async def free(row: WorkRow) -> None:
            def decide(tx: Transaction, state: Aggregate) -> None:
                if state.is_held(row.kind, row.attempt):
                    release(tx, state, self._worker.lanes[row.kind].kind, reason, counts_as_try=counts_as_try)

            with suppress(StaleAttempt):
                await act_on(self._log, row.stream, decide)

        await asyncio.gather(*map(free, filter(test, await self._claimed())))

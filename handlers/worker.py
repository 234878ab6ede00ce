"""The one mechanism behind all background work: claim a job, perform it, and stop the moment that it is not ours."""

import asyncio
import logging
import secrets
from collections.abc import Sequence
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from msgspec import Struct

from domain.aggregate import Aggregate, claim
from domain.errors import OUTAGES
from domain.moments import seconds_between
from domain.work import StaleAttempt
from handlers.attempt import Attempt, WorkKind
from handlers.claims import act_on, release, time_out
from handlers.loops import repeat
from projections import work
from store import clock
from store.log import Log
from store.writer import News

PAUSE_SECONDS = 0.5
STARTED_AT_ONCE = 16  # jobs that all start together stay in step, and then each waits for all the others at every step

logger = logging.getLogger(__name__)


class Held(Struct):
    scope: anyio.CancelScope
    decided: asyncio.Event  # whether the claim was won
    attempt: int | None = None  # None while it is being claimed
    latest: Aggregate | None = None  # as last heard, which may be before the claim's own reply is

    def stop_if_lost(self, kind: str) -> None:
        latest, attempt = self.latest, self.attempt
        if attempt and latest and latest.attempts >= attempt and not latest.is_held(kind, attempt):
            self.scope.cancel()


class Lane:
    """One kind of work on this node. Each has its own limit, so that long jobs never delay short ones."""

    def __init__(self, kind: WorkKind[Any]) -> None:
        self.kind = kind
        self.held: dict[str, Held] = {}
        self.wake = asyncio.Event()


class Worker:
    def __init__(self, log: Log, kinds: Sequence[WorkKind[Any]]) -> None:
        self.node = f"node_{secrets.token_hex(4)}"
        self.lanes = {kind.name: Lane(kind) for kind in kinds}
        self._log = log

    async def run(self) -> None:
        with self._log.listening(self._on_news):
            async with anyio.create_task_group() as group:
                for lane in self.lanes.values():
                    group.start_soon(repeat, partial(self._dispatch, lane, group))

    def _on_news(self, news: News) -> None:
        for stream, state in news.states.items():
            for name, lane in self.lanes.items():
                if held := lane.held.get(stream):
                    held.latest = state
                    held.stop_if_lost(name)
            for job in state.jobs():
                taken = state.claims.get(job.kind)
                if job.kind not in self.lanes or job.waiting or (taken and taken.node):
                    continue
                wake = self.lanes[job.kind].wake
                if (due := max(job.not_before, taken.not_before if taken else "")) > state.updated_at:
                    asyncio.get_running_loop().call_later(seconds_between(state.updated_at, due), wake.set)
                else:
                    wake.set()
        if any(record.stream not in news.states for record in news.records):  # another process's, and unknown here
            for lane in self.lanes.values():
                lane.wake.set()

    async def _dispatch(self, lane: Lane, group: TaskGroup) -> None:
        await lane.wake.wait()
        lane.wake.clear()
        if len(lane.held) >= lane.kind.limit:
            return
        rows = await self._log.read(work.ready, lane.kind.name, clock.now(), STARTED_AT_ONCE)
        claims = []
        for row in rows:
            if row.stream not in lane.held and len(lane.held) < lane.kind.limit:
                lane.held[row.stream] = held = Held(anyio.CancelScope(), asyncio.Event())
                claims.append(held.decided)
                group.start_soon(self._attempt, lane, row.stream)
        for decided in claims:
            await decided.wait()
        if claims and len(rows) == STARTED_AT_ONCE:
            lane.wake.set()

    async def _attempt(self, lane: Lane, stream: str) -> None:
        held, name = lane.held[stream], lane.kind.name
        try:
            with held.scope:
                state = await act_on(self._log, stream, lambda tx, s: tx.append(s, claim(s, name, self.node, tx.now)))
                attempt = Attempt(self._log, name, state)
                held.attempt = attempt.number
                held.decided.set()
                held.stop_if_lost(name)
                await self._perform(lane.kind, attempt)
        except StaleAttempt:
            pass
        except Exception as error:
            if not isinstance(error, OUTAGES):
                logger.exception("could not work on %s", stream)
            await anyio.sleep(PAUSE_SECONDS)  # the tracker frees the claim, if there is one
        finally:
            del lane.held[stream]
            held.decided.set()
            lane.wake.set()

    async def _perform(self, kind: WorkKind[Any], attempt: Attempt[Any]) -> None:
        spent = seconds_between(attempt.state.claims[kind.name].first_at, clock.now())
        try:
            with anyio.move_on_after(kind.timeout - spent) as deadline:
                await kind.doer.perform(attempt)
        except (StaleAttempt, *OUTAGES):
            raise
        except Exception as error:
            logger.exception("the %s of %s went wrong", kind.name, attempt.state.id)
            # Only its type: its text is for the operator, and may hold a path or a secret.
            await attempt.commit(partial(release, kind=kind, reason=type(error).__name__))
        else:
            if deadline.cancelled_caught:
                await attempt.commit(partial(time_out, kind=kind))

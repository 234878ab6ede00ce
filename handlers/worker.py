"""The one mechanism behind all background work: claim a job, perform it, and stop the moment that it is not ours."""

import asyncio
import logging
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import anyio
from cachetools import LRUCache
from msgspec import Struct

from domain.aggregate import Aggregate, claim
from domain.errors import OUTAGES
from domain.moments import seconds_between
from domain.work import StaleAttempt
from handlers.attempt import Attempt, WorkKind
from handlers.causes import CORRELATION_ID
from handlers.claims import act_on, release, time_out
from handlers.loops import repeat
from projections import work
from store import clock
from store.log import Log
from store.writer import News

PAUSE_SECONDS = 0.5


logger = logging.getLogger(__name__)


class Held(Struct):
    scope: anyio.CancelScope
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
        self.is_open = not kind.is_duty
        self.has_queue = True  # whether the view may list jobs that we have not taken
        self.wake = asyncio.Event()

    @property
    def room(self) -> int:
        return self.kind.limit - len(self.held) if self.is_open else 0

    def look(self) -> None:
        self.has_queue = True
        self.wake.set()


class Worker:
    def __init__(self, log: Log, kinds: Sequence[WorkKind[Any]]) -> None:
        self.node = f"node_{secrets.token_hex(4)}"
        self.lanes = {kind.name: Lane(kind) for kind in kinds}
        self._log = log
        self._awaited: LRUCache[str, Lane] = LRUCache(10_000)  # streams whose end lets another job start

    async def run(self) -> None:
        heard: asyncio.Queue[News] = asyncio.Queue()
        async with anyio.create_task_group() as self._group:
            with self._log.listening(heard.put_nowait):
                for lane in self.lanes.values():
                    self._group.start_soon(repeat, partial(self._dispatch, lane))
                while True:
                    self._on_news(await heard.get())

    @contextmanager
    def on_duty(self) -> Iterator[None]:
        lanes = [lane for lane in self.lanes.values() if lane.kind.is_duty]
        for lane in lanes:
            lane.is_open = True
            lane.look()
        try:
            yield
        finally:
            for lane in lanes:
                lane.is_open = False
                for held in lane.held.values():
                    held.scope.cancel()

    def _on_news(self, news: News) -> None:
        for stream in news.erased:
            for lane in self.lanes.values():
                if held := lane.held.get(stream):
                    held.scope.cancel()
        for stream, state in news.states.items():
            for name, lane in self.lanes.items():
                if held := lane.held.get(stream):
                    held.latest = state
                    held.stop_if_lost(name)
            self._offer(state)
            if stream in self._awaited and not any(state.jobs()):
                self._awaited.pop(stream).look()
        if any(record.stream not in news.states for record in news.records):  # another process's, and unknown here
            for lane in self.lanes.values():
                lane.look()

    def _offer(self, state: Aggregate) -> None:
        """A job with none ahead of it starts at once. Any other takes its place in the view's order."""
        for job in state.jobs():
            lane, taken = self.lanes.get(job.kind), state.claims.get(job.kind)
            if lane is None or job.waiting or (taken and taken.node) or state.id in lane.held:
                continue
            if job.after:
                self._awaited[job.after] = lane
            if (due := max(job.not_before, taken.not_before if taken else "")) > state.updated_at:
                asyncio.get_running_loop().call_later(seconds_between(clock.now(), due), lane.look)
            elif lane.has_queue or lane.room < 2 or job.after:
                lane.look()
            else:
                self._start(lane, state.id)

    async def _dispatch(self, lane: Lane) -> None:
        await lane.wake.wait()
        lane.wake.clear()
        if not lane.room:
            return
        wanted = lane.room + sum(held.attempt is None for held in lane.held.values())
        rows = await self._log.read(work.ready, lane.kind.name, clock.now(), wanted)
        for row in rows:
            if lane.room and row.stream not in lane.held:
                self._start(lane, row.stream)
        lane.has_queue = len(rows) == wanted or not lane.room or lane.wake.is_set()

    def _start(self, lane: Lane, stream: str) -> None:
        lane.held[stream] = Held(anyio.CancelScope())
        self._group.start_soon(self._attempt, lane, stream)

    async def _attempt(self, lane: Lane, stream: str) -> None:
        held, name = lane.held[stream], lane.kind.name
        try:
            with held.scope:
                state = await act_on(self._log, stream, lambda tx, s: tx.append(s, claim(s, name, self.node, tx.now)))
                attempt = Attempt(self._log, name, state)
                held.attempt = attempt.number
                held.stop_if_lost(name)
                with _logged(attempt):
                    await self._perform(lane.kind, attempt)
        except StaleAttempt:
            pass
        except Exception as error:
            if not isinstance(error, OUTAGES):
                logger.exception("could not work on %s", stream)
            await anyio.sleep(PAUSE_SECONDS)  # the tracker frees the claim, if there is one
        finally:
            del lane.held[stream]
            if lane.has_queue:
                lane.wake.set()
        if held.latest:
            self._offer(held.latest)  # its next job may have come while this one was winding up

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


@contextmanager
def _logged(attempt: Attempt[Any]) -> Iterator[None]:
    CORRELATION_ID.set(attempt.state.correlation_id)
    about, started = {"stream": attempt.state.id, "kind": attempt.kind, "attempt": attempt.number}, time.monotonic()
    try:
        yield
    finally:
        logger.info("attempt ended", extra=about | {"milliseconds": round(1000 * (time.monotonic() - started))})

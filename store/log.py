"""The log as a server uses it: commands queue for the writer's thread, queries go to the readers'."""

import asyncio
import logging
import math
import queue
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
from prometheus_client import Counter, Histogram

from domain.errors import Unavailable
from domain.events import Cause, Record
from store.bound import Bound
from store.database import Database
from store.following import follow
from store.nodes import Heartbeat, beat
from store.storage import Storage
from store.transaction import Transaction
from store.writer import Command, News, Writer

T = TypeVar("T")
P = ParamSpec("P")

MAX_BATCH = 256
READERS = 3
STALL_SECONDS = 4

COMMANDS = Counter("ibbot_commands", "Commands that the writer has taken")
BATCH_SIZE = Histogram("ibbot_batch_size", "Commands in one commit", buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256))

logger = logging.getLogger(__name__)

_Entry = tuple[Command[Any], asyncio.Future[Any]]


class Log:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.waiting = 0
        self._bound = Bound()
        self._writing_since = math.inf
        self._queue: queue.SimpleQueue[_Entry | None] = queue.SimpleQueue()  # None asks it to catch up
        self._readers = ThreadPoolExecutor(READERS, "reader")
        self._pulse = ThreadPoolExecutor(1, "pulse")  # so that slow queries cannot make the node look dead
        self._follower = ThreadPoolExecutor(1, "follower")
        self._listeners: list[Callable[[News], None]] = []
        self._stopping = threading.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        self._writer = Writer(self.storage)
        writing = threading.Thread(target=self._write_forever, name="writer")
        writing.start()
        nudge = partial(self._queue.put, None)
        threading.Thread(target=self.storage.db.watch, args=(nudge, self._stopping), name="watch", daemon=True).start()
        try:
            yield
        finally:
            self._stopping.set()
            nudge()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(writing.join)
            self._readers.shutdown()
            self._pulse.shutdown()
            self._follower.shutdown(cancel_futures=True)

    @property
    def position(self) -> int:
        """The last event that this process knows of."""
        return self._writer.head.position

    def is_overloaded(self) -> bool:
        return self._bound.refuses(self.waiting)

    def run(self, decide: Callable[[Transaction], T], cause: Cause, *, urgent: bool = False) -> asyncio.Future[T]:
        """Resolves once the command is durable. Work already accepted is `urgent`: it is never turned away."""
        if self._stopping.is_set() or (not urgent and self.is_overloaded()):
            raise Unavailable("overloaded")
        if not urgent and time.monotonic() - self._writing_since > STALL_SECONDS:
            raise Unavailable("database_unavailable")  # it would only join those that hang
        future: asyncio.Future[T] = self._loop.create_future()
        self.waiting += 1
        self._queue.put((Command(decide, cause), future))
        return future

    async def read(self, query: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.consult(lambda storage: query(storage.db, *args, **kwargs))

    async def history(self, stream: str) -> list[Record]:
        return await self.consult(lambda storage: storage.history(stream))

    async def consult(self, query: Callable[[Storage], T]) -> T:
        def ask() -> T:
            try:
                return query(self.storage)
            except Unavailable:
                return query(self.storage)  # an idle connection may only have gone stale

        return await self._loop.run_in_executor(self._readers, ask)

    async def catch_views_up(self) -> None:
        """Brings the views that follow up to all that is committed now."""
        target = self.position
        for view in self.storage.views:
            while (
                view.follows and await self._loop.run_in_executor(self._follower, follow, self.storage, view) < target
            ):
                pass

    async def heartbeat(self, node: str, seconds: float, note: str) -> list[Heartbeat]:
        """Says that this node will live for `seconds` more, and gives all the nodes that are alive."""
        return await self._loop.run_in_executor(self._pulse, beat, self.storage.db, node, seconds, note)

    @contextmanager
    def listening(self, listener: Callable[[News], None]) -> Iterator[None]:
        """Tells the listener of commits, on the event loop. It is a hint, and may miss some: the views have it all."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def _write_forever(self) -> None:
        while not (self._stopping.is_set() and self._queue.empty()):
            taken = [self._queue.get()]
            while len(taken) < MAX_BATCH and not self._queue.empty():
                taken.append(self._queue.get())
            self._writing_since = time.monotonic()
            if entries := [entry for entry in taken if entry]:
                COMMANDS.inc(len(entries))
                BATCH_SIZE.observe(len(entries))
                self._writer.commit([command for command, _ in entries])
            else:
                self._catch_up()
            self._writing_since = math.inf
            news = self._writer.take_news()
            if entries or news.records:
                self._loop.call_soon_threadsafe(self._deliver, entries, news)

    def _catch_up(self) -> None:
        try:
            with suppress(Unavailable):
                self._writer.catch_up()
        except Exception:
            logger.exception("could not read what another process appended")

    def _deliver(self, entries: list[_Entry], news: News) -> None:
        self.waiting -= len(entries)
        for command, future in entries:
            if future.cancelled():
                continue
            if command.error:
                future.set_exception(command.error)
            else:
                future.set_result(command.result)
        if news.records:
            for listener in list(self._listeners):
                listener(news)

"""The one writer: lock, catch up, decide, append, project, commit. It blocks, so the server gives it a thread."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct

from domain.aggregate import Aggregate
from domain.erasure import StreamsErased
from domain.errors import OutcomeUnknown, Refusal, Unavailable
from domain.events import Blank, Cause, Record
from domain.moments import Moment, seconds_between
from domain.work import StaleAttempt
from store import clock
from store.batch import Batch, Cache, NotLoaded
from store.chain import Head
from store.database import CommitLost
from store.storage import Storage
from store.transaction import Transaction
from store.views import Projector

T = TypeVar("T")

LOOKUP_SECONDS = 10
MAX_SKEW_SECONDS = 5
MAX_CATCH_UP = 50_000  # further behind than this, starting afresh is quicker


class Command(Struct, Generic[T]):
    decide: Callable[[Transaction], T]
    cause: Cause
    result: T | None = None
    error: Exception | None = None


class News(Struct):
    """What reached the log since last asked, from this process or another."""

    records: list[Record] = []
    states: dict[str, Aggregate] = {}  # of the streams that changed, where known
    erased: set[str] = set()


class Writer:
    head: Head  # as far as the cache has seen
    _latest: Moment

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._cache = Cache()
        self._projector = Projector([view for view in storage.views if not view.follows])
        self._news = News()
        self._start_from(storage.db.head())

    def run(self, decide: Callable[[Transaction], T], cause: Cause) -> T:
        """Commits one command, for a process that has no others."""
        command = Command(decide, cause)
        self.commit([command])
        if command.error:
            raise command.error
        return command.result  # type: ignore[return-value]

    def commit(self, commands: Sequence[Command[Any]]) -> None:
        """Leaves a result or an error on each command. A result is durable."""
        while commands:
            commands = self._commit_some(commands)

    def _commit_some(self, commands: Sequence[Command[Any]]) -> Sequence[Command[Any]]:
        try:
            try:
                return self._commit_together(commands)
            except Unavailable:  # nothing was written, and an idle connection may only have gone stale
                return self._commit_together(commands)
        except (Unavailable, OutcomeUnknown) as outage:
            for command in commands:
                command.error = outage
        except Exception as error:
            if len(commands) == 1:
                commands[0].error = error
            else:
                for command in commands:  # so that the bad one fails alone
                    self.commit([command])
        return ()

    def catch_up(self, head: Head | None = None) -> None:
        """Brings the cache up to date with what other processes appended."""
        head = head or self._storage.db.head()
        if head == self.head:
            return
        behind = head.position - self.head.position
        if not 0 < behind <= MAX_CATCH_UP or not self._storage.recorder.holds(self.head):
            self._start_from(head)
            return
        position = self.head.position
        try:
            while records := self._storage.page(position, head.position):
                for record in records:
                    self._learn(record)
                position = records[-1].position
        except Unavailable:
            self._cache.clear()  # it is ahead of self.head in part
            raise
        self.head = head

    def take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def _commit_together(self, commands: Sequence[Command[Any]]) -> Sequence[Command[Any]]:
        """Gives back the commands that there was no room for."""
        db = self._storage.db
        try:
            with db.locked() as head:
                self.catch_up(head)
                batch = Batch(self._storage, self._cache, head.position, self._now())
                waiting = [command for command in commands if not _decide(command, batch)]
                batch.load_wanted()
                waiting = [command for command in waiting if not _decide(command, batch)]
                head = self._write(batch, head)
        except CommitLost as lost:
            if not batch.records or not self._was_kept(head):
                raise lost.__cause__ or lost from None
        batch.remember()
        self.head, self._latest = head, batch.now
        self._news.records += batch.records
        self._news.states |= batch.changed
        return waiting

    def _now(self) -> Moment:
        """Time stands still, rather than run backwards, for clocks that differ a little. One set right is believed."""
        now = clock.now()
        return self._latest if now < self._latest and seconds_between(now, self._latest) < MAX_SKEW_SECONDS else now

    def _write(self, batch: Batch, head: Head) -> Head:
        db = self._storage.db
        self._projector.discard()
        for record in batch.records:
            self._projector.add_event(record)
        for before, after in batch.changes():
            self._projector.add_change(before, after)
        head = self._storage.recorder.append(head, batch.stored)
        self._projector.write(db)
        for write in batch.side_writes:
            write(db)
        return head

    def _was_kept(self, head: Head) -> bool:
        """Looks a lost commit up. Holding the lock proves that the old transaction has ended, one way or the other."""
        deadline = time.monotonic() + LOOKUP_SECONDS
        while time.monotonic() < deadline:
            try:
                with self._storage.db.locked():
                    return self._storage.recorder.holds(head)
            except Unavailable:
                time.sleep(0.1)
        raise OutcomeUnknown("outcome_unknown")

    def _learn(self, record: Record) -> None:
        self._news.records.append(record)
        self._news.states.pop(record.stream, None)
        self._latest = record.at
        if isinstance(record.event, StreamsErased):
            self._news.erased.update(record.event.streams)
        if isinstance(record.event, StreamsErased | Blank):
            self._cache.clear()
        elif state := self._cache.states.get(record.stream):
            if state.version < record.version:
                self._cache.states[record.stream] = state = state.apply(record)
            self._news.states[record.stream] = state

    def _start_from(self, head: Head) -> None:
        self._cache.clear()
        self._latest = max((record.at for record in self._storage.page(head.position - 1, head.position)), default="")
        self.head = head


def _decide(command: Command[Any], batch: Batch) -> bool:
    """False if the command must wait: for streams to be read, or for the next batch."""
    if batch.is_full:
        return False
    transaction = Transaction(batch, command.cause)
    try:
        command.result, command.error = command.decide(transaction), None
    except NotLoaded:
        return False
    except Unavailable:
        raise
    except (Refusal, StaleAttempt) as refusal:
        command.error = refusal
    else:
        transaction.join_batch()
    return True

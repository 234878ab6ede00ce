"""Erasing streams: their events are blanked, and all that came from them goes, in one commit with the record of it."""

from collections.abc import Callable, Sequence

from domain.erasure import Erasure, StreamsErased
from domain.events import Cause
from store.database import Database
from store.rebuild import drop_leftovers
from store.storage import Storage
from store.transaction import Transaction
from store.views import Projector
from store.writer import Writer

STREAMS_AT_ONCE = 100  # so that no commit keeps the server waiting


def erase(
    storage: Storage,
    streams: Sequence[str],
    cause: Cause,
    let_go: Callable[[Transaction, str], None] = lambda tx, stream: None,
) -> None:
    """A stream with no state takes no more events, so this also ends its work and shuts out its late writers.

    `let_go` frees whatever waits for a stream, in the commit that erases it.
    """
    writer = Writer(storage)
    for start in range(0, len(streams), STREAMS_AT_ONCE):
        some = list(streams[start : start + STREAMS_AT_ONCE])

        def command(tx: Transaction, some: list[str] = some) -> None:
            for stream in some:
                let_go(tx, stream)
            tx.append(Erasure(id=tx.new_id("erasure"), owner=None), [StreamsErased(tuple(some))])
            tx.also_write(lambda db: _blank(storage, db, some))

        writer.run(command, cause)
        writer.take_news()


def scrub(storage: Storage) -> None:
    """Rewrites the database's own files, where deleted rows would otherwise linger."""
    drop_leftovers(storage.db)
    storage.db.scrub([view for view in storage.views if view.is_full_text])


def _blank(storage: Storage, db: Database, streams: list[str]) -> None:
    projector = Projector(storage.views)
    for _, history in storage.histories(streams):
        records = list(history)
        if state := storage.mapper.fold(None, records):
            projector.take_out(state, records)
    projector.write(db)
    for view in storage.views:
        if view.on_conflict == "add":
            db.query(f"DELETE FROM {view.name} WHERE count = 0")  # its name may hold a user id
    db.query(f"UPDATE stored_events SET state = ?, salt = ? WHERE {db.among('originator_id')}", b"", b"", streams)
    db.query(f"DELETE FROM task_files WHERE {db.among('stream')}", streams)
    db.query(f"DELETE FROM refresh_tokens WHERE {db.among('account')}", streams)

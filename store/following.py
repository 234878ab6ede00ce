"""Views that follow the log from a checkpoint. Their rows and their checkpoint change in one transaction."""

from typing import Any

from domain.erasure import StreamsErased
from domain.events import Event
from store.database import Database
from store.storage import CHECKPOINTS, PAGE, Checkpoint, Storage
from store.views import Projector, View


def follow(storage: Storage, view: View[Any]) -> int:
    """Takes in one page of events, and gives the position reached. Any number of processes may do this at once."""
    db = storage.db
    start, stop = checkpoint_of(db, view), db.head().position
    if start >= stop:
        return start
    projector, reached = project_page(storage, view, start, stop)
    with db.locked():
        was_erasure = storage.page(stop, topics=[StreamsErased.topic()], limit=1)  # and what we read may be gone
        if was_erasure or checkpoint_of(db, view) != start:
            return start
        projector.write(db)
        db.change(CHECKPOINTS, [Checkpoint(view.name, reached)])
    return reached


def project_page(storage: Storage, view: View[Any], after: int, stop: int) -> tuple[Projector, int]:
    projector = Projector([view])
    records = storage.page(after, stop, [kind.topic() for kind in view.folds if issubclass(kind, Event)])
    for record in records:
        projector.add_event(record)
    return projector, records[-1].position if len(records) == PAGE else stop


def checkpoint_of(db: Database, view: View[Any]) -> int:
    checkpoint = CHECKPOINTS.get(db, view.name)
    return checkpoint.position if checkpoint else 0

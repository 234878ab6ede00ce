"""A stock `eventsourcing` projection of one table: one transaction for each event, with its tracking record."""

import time
from pathlib import Path
from uuid import uuid4

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from eventsourcing.persistence import Tracking
from eventsourcing.postgres import PostgresTrackingRecorder
from eventsourcing.sqlite import SQLiteTrackingRecorder

from benchmarks.peers.running import stock_settings

EVENTS = 10_000


class Note(Aggregate):
    def __init__(self, text: str) -> None:
        self.text = text


def events_a_second(database: str | None, folder: Path) -> float:
    application = Application(env=stock_settings(database, folder))
    application.save(*(Note(uuid4().hex) for _ in range(EVENTS)))
    view = application.factory.tracking_recorder(PostgresTrackingRecorder if database else SQLiteTrackingRecorder)
    insert = "INSERT INTO notes VALUES (?, ?)".replace("?", "%s" if database else "?")
    with view.datastore.transaction(commit=True) as cursor:
        cursor.execute("CREATE TABLE notes (id text PRIMARY KEY, text text)")
    started, position = time.monotonic(), 0
    while notifications := application.recorder.select_notifications(position + 1, 500):
        for notification in notifications:
            event, position = application.mapper.to_domain_event(notification), notification.id
            with view.datastore.transaction(commit=True) as cursor:
                view._insert_tracking(cursor, Tracking("notes", position))
                cursor.execute(insert, (event.originator_id.hex, event.text))
    application.close()
    return EVENTS / (time.monotonic() - started)

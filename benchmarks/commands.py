"""Commands a second through HTTP, against stock `eventsourcing`, both syncing every commit."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.load import heading, peer, row, send
from benchmarks.peers.projection import stock_settings
from handlers.preferences.mirror import CHECKPOINT
from tests.support.postgres import Postgres
from tests.support.programs import eventually
from tests.support.server import Ibbot

SECONDS = 5
ROUNDS = 3
LOADS = {
    "1,000 users, 64 connections": (1000, 64),
    "1,000 users, 1 connection": (1000, 1),
    "All new users, 64 connections": (10**9, 64),
}


def ours(database: str | None, users: int, connections: int) -> float:
    """The clock runs until every preference file is written."""
    with TemporaryDirectory() as folder, Ibbot(folder, database) as ibbot, ibbot.storage() as storage:
        checkpoint, started = Path(folder, "user_prefs", CHECKPOINT), time.monotonic()
        count = send(
            ibbot.url, "preferences.lua", users, token=ibbot.admin_token, connections=connections, seconds=SECONDS
        )
        eventually(lambda: checkpoint.exists() and checkpoint.read_text() == str(storage.db.head().position), 300)
        return count / (time.monotonic() - started)


def stock(database: str | None, users: int, connections: int, threaded: bool) -> float:
    with (
        TemporaryDirectory() as folder,
        peer("stock", THREADED=str(int(threaded)), **stock_settings(database, folder)) as url,
    ):
        return send(url, "preferences.lua", users, token="", connections=connections, seconds=SECONDS) / SECONDS


def main() -> None:
    heading("Preference updates a second", "Database", "ibbot", "Stock", "Stock, threaded", "Ratio to the better")
    with Postgres(durable=True) as postgres:
        for label, load in LOADS.items():
            for name, new in (("SQLite", lambda: None), ("PostgreSQL", postgres.new_database)):
                rounds = [
                    (ours(new(), *load), stock(new(), *load, threaded=False), stock(new(), *load, threaded=True))
                    for _ in range(ROUNDS)
                ]
                rates = [median(column) for column in zip(*rounds, strict=True)]
                row(label, name, *(f"{rate:,.0f}" for rate in rates), f"{rates[0] / max(rates[1:]):.2f}x")

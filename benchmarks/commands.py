"""Commands a second through HTTP, against stock `eventsourcing`, both syncing every commit."""

import time
from collections.abc import Callable
from statistics import median

from msgspec import Struct

from benchmarks.load import send
from benchmarks.peers.running import peer, stock_settings
from benchmarks.rig import Rig
from benchmarks.table import row
from tests.support.server import Ibbot

SECONDS = 5
ROUNDS = 3
COLUMNS = ("Database", "Log", "ibbot", "Stock", "Stock, threaded", "Ratio to the better")


class Load(Struct, frozen=True):
    script: str
    connections: int
    catch_up: Callable[[Ibbot], object]  # the clock runs until this returns
    arguments: tuple[object, ...] = ()


def compare(rig: Rig, label: str, load: Load, database: str, sizes: tuple[int, ...]) -> None:
    """The rounds take turns, so that a slow minute of the machine falls on all alike."""
    rounds = [
        [
            *(_stock(rig, load, database, threaded) for threaded in (False, True)),
            *(_ours(rig, load, database, events) for events in sizes),
        ]
        for _ in range(ROUNDS)
    ]
    plain, threaded, *ours = (median(column) for column in zip(*rounds, strict=True))
    for events, rate in zip(sizes, ours, strict=True):
        rates = (f"{each:,.0f}" for each in (rate, plain, threaded))
        row(label, database, f"{events:,}", *rates, f"{rate / max(plain, threaded):.2f}x")


def _ours(rig: Rig, load: Load, database: str, events: int) -> float:
    with rig.server(database, events) as ibbot:
        load.catch_up(ibbot)
        started = time.monotonic()
        count = _send(ibbot.url, load, ibbot.admin_token)
        load.catch_up(ibbot)
        return count / (time.monotonic() - started)


def _stock(rig: Rig, load: Load, database: str, threaded: bool) -> float:
    with (
        rig.place(database) as (folder, url),
        peer("stock", THREADED=str(int(threaded)), **stock_settings(url, folder)) as address,
    ):
        started = time.monotonic()
        return _send(address, load, "") / (time.monotonic() - started)


def _send(url: str, load: Load, token: str) -> int:
    return send(url, load.script, *load.arguments, token=token, connections=load.connections, seconds=SECONDS)

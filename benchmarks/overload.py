"""New cards at twice the rate that `cards` reaches, from clients that do not wait for each other's answers."""

import asyncio
import json
import time
from collections import deque
from statistics import median, quantiles

import httptools
import uvloop

from benchmarks.big_log import words
from benchmarks.load import catch_up, peak_megabytes, send
from benchmarks.rig import DATABASES, SMALL, Rig
from benchmarks.table import heading, row
from projections.cards import faces_of
from tests.support.server import Ibbot

SECONDS = 20
MAX_CONNECTIONS = 4000


class Crowd:
    """Each request goes out on an idle connection or else a new one. Its wait counts from when it was due."""

    def __init__(self, ibbot: Ibbot) -> None:
        self.idle: list[Connection] = []
        self.connections = 0
        self.overdue: deque[tuple[bytes, float]] = deque()
        self.waits: dict[int, list[float]] = {200: [], 503: []}
        self.acknowledged: list[str] = []
        self.unanswered = 0
        self.dropped = 0  # by a closed connection, or with any other status
        self._port = ibbot.port
        head = f"POST /api/kanban HTTP/1.1\r\nHost: ibbot\r\nAuthorization: Bearer {ibbot.admin_token}\r\n".encode()
        bodies = [f'{{"title":"{words(4)}","body":"{words(20)}"}}'.encode() for _ in range(1000)]
        self._requests = [b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body) for body in bodies]

    async def press(self, rate: float) -> None:
        started = time.monotonic()
        async with asyncio.TaskGroup() as connecting:
            for number in range(int(rate * SECONDS)):
                due, request = started + number / rate, self._requests[number % len(self._requests)]
                if (early := due - time.monotonic()) > 0 or number % 50 == 0:
                    await asyncio.sleep(max(early, 0.001) if early > 0 else 0)
                self.unanswered += 1
                if self.idle:
                    self.idle.pop().send(request, due)
                elif self.connections < MAX_CONNECTIONS:
                    self.connections += 1
                    connecting.create_task(self._connect(request, due))
                else:
                    self.overdue.append((request, due))
        while self.unanswered:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def _connect(self, request: bytes, due: float) -> None:
        _, made = await asyncio.get_running_loop().create_connection(lambda: Connection(self), "127.0.0.1", self._port)
        made.send(request, due)


class Connection(asyncio.Protocol):
    def __init__(self, crowd: Crowd) -> None:
        self._crowd = crowd
        self._parser = httptools.HttpResponseParser(self)
        self._request = b""

    def connection_made(self, transport) -> None:
        self._transport = transport

    def send(self, request: bytes, due: float) -> None:
        self._request, self._due, self._body = request, due, b""
        self._transport.write(request)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        crowd, status = self._crowd, self._parser.get_status_code()
        crowd.waits[status].append(1000 * (time.monotonic() - self._due))
        if status == 200:
            crowd.acknowledged.append(json.loads(self._body)["id"])
        self._request = b""
        crowd.unanswered -= 1
        if crowd.overdue:
            self.send(*crowd.overdue.popleft())
        else:
            crowd.idle.append(self)

    def connection_lost(self, error) -> None:
        self._crowd.connections -= 1
        if self._request:
            self._crowd.unanswered -= 1
            self._crowd.dropped += 1
        else:
            self._crowd.idle.remove(self)


def measure(rig: Rig, database: str) -> list[str]:
    with rig.server(database, SMALL) as ibbot, ibbot.storage() as storage:
        started = time.monotonic()
        carried = send(ibbot.url, "cards.lua", token=ibbot.admin_token, connections=64, seconds=5)
        catch_up(ibbot)
        rate, usual_memory = 2 * carried / (time.monotonic() - started), peak_megabytes(ibbot.process.pid)
        [(before,)], crowd = storage.db.query("SELECT count(*) FROM cards"), Crowd(ibbot)
        uvloop.run(crowd.press(rate))
        memory = peak_megabytes(ibbot.process.pid)
        ibbot.kill()
        kept = len(faces_of(storage.db, crowd.acknowledged))
        [(after,)] = storage.db.query("SELECT count(*) FROM cards")
    answers = [
        f"{len(waits):,}: {median(waits):.0f} ms, p99 {quantiles(waits, n=100)[-1]:.0f} ms" if waits else "none"
        for waits in crowd.waits.values()
    ]
    lost, unasked = len(crowd.acknowledged) - kept, after - before - kept
    return [f"{rate:,.0f}", *answers, str(crowd.dropped), f"{usual_memory} → {memory} MB", str(lost), str(unasked)]


def main(rig: Rig) -> None:
    answers, kept = ("Accepted", "503", "Neither"), ("Acknowledged but lost", "Refused but kept")
    heading("Database", "Sent a second", *answers, "Peak memory", *kept)
    for database in DATABASES:
        row(database, *measure(rig, database))

"""Many sockets, many narrators at once, and a very long memoir, with a model that answers at once."""

import asyncio
import json
import random
import time
from statistics import median, quantiles

import uvloop
from websockets.asyncio.client import connect

from benchmarks.load import peak_megabytes
from benchmarks.peers.running import peer
from benchmarks.rig import DATABASES, Rig
from benchmarks.table import heading, row
from handlers.accounts.commands import issue_token
from store.writer import Writer
from tests.support.commands import commit
from tests.support.server import Ibbot

SOCKETS, NARRATORS, PAUSE_SECONDS, MESSAGES_EACH, LONG = 2000, 200, 2, 10, 5000


def addresses(ibbot: Ibbot, count: int) -> list[str]:
    with ibbot.storage() as storage:
        issued = commit(Writer(storage), *(lambda tx, n=n: issue_token(tx, f"n{n}", "member") for n in range(count)))
    tokens = [command.result for command in issued]
    opened = [ibbot.post("/api/conversations", token=token).json()["conversation_id"] for token in tokens]
    return [f"ws://127.0.0.1:{ibbot.port}/ws/conversation/{c}?token={t}" for c, t in zip(opened, tokens, strict=True)]


async def opened(address: str):
    socket = await connect(address, proxy=None, ping_interval=None)
    await socket.recv()
    return socket


async def wait_for_reply(socket, number: int) -> float:
    started = time.perf_counter()
    await socket.send(json.dumps({"type": "text", "data": {"text": "那时候我常去河边。", "message_id": str(number)}}))
    assert json.loads(await socket.recv())["type"] == "agent_response"
    return 1000 * (time.perf_counter() - started)


async def narrate(socket) -> list[float]:
    start, waits = time.monotonic() + random.uniform(0, PAUSE_SECONDS), []
    for number in range(MESSAGES_EACH):
        await asyncio.sleep(start + number * PAUSE_SECONDS - time.monotonic())
        waits.append(await wait_for_reply(socket, number))
    return waits


async def measure(ibbot: Ibbot, everyone: list[str]) -> list[str]:
    sockets = [await opened(address) for address in everyone]
    waits = [wait for each in await asyncio.gather(*map(narrate, sockets[:NARRATORS])) for wait in each]
    memory = peak_megabytes(ibbot.process.pid)
    for socket in sockets[:NARRATORS]:
        await socket.send('{"type": "end_conversation"}')  # its confirmation says that the writer has caught up
        await socket.recv()
    costs = [await wait_for_reply(sockets[-1], number) for number in range(LONG + 25)]
    early, late = median(costs[25:75]), median(costs[-50:])
    await asyncio.gather(*(socket.close() for socket in sockets))
    p99 = quantiles(waits, n=100)[-1]
    return [
        f"{memory} MB",
        f"{median(waits):.0f} ms",
        f"{p99:.0f} ms",
        f"{early:.1f} ms",
        f"{late:.1f} ms",
        f"{late / early:.2f}x",
    ]


def main(rig: Rig) -> None:
    heading("Database", "2,000 sockets", "200 narrators, median wait", "p99", "50th message", "5,000th", "Ratio")
    with peer("model", DELAY="0") as model:
        for database in DATABASES:
            with rig.server(database, IBBOT_MODEL="m", OPENAI_BASE_URL=model) as ibbot:
                row(database, *uvloop.run(measure(ibbot, addresses(ibbot, SOCKETS))))

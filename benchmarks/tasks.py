"""Whole tasks a second, 64 at once, with a model that answers at once, against DBOS doing the same steps."""

import asyncio
import random
import time
from statistics import median

import aiohttp
import uvloop

from benchmarks.big_log import words
from benchmarks.load import catch_up
from benchmarks.peers.running import peer
from benchmarks.rig import DATABASES, SIZES, Rig
from benchmarks.table import heading, row

AT_ONCE = 64
SECONDS = 5
ROUNDS = 3
DBOS_POOL = 3  # on two cores, 8 or its default of 20 is no faster


async def tasks_done(url: str, model: str, token: str = "", seconds: float = SECONDS) -> int:
    """Each client sends its next request when the model has given some task its last answer."""
    connector, deadline = aiohttp.TCPConnector(limit=0), time.monotonic() + seconds
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}, connector=connector) as http:

        async def client() -> int:
            count = 0
            while time.monotonic() < deadline:
                body = {"user_id": f"user{random.randrange(2000)}", "input": f"帮我建个网站，{words(8)}"}
                async with http.post(f"{url}/ibbot/process", json=body, raise_for_status=True) as accepted:
                    await accepted.read()
                async with http.get(f"{model}/finished") as finished:
                    await finished.read()
                count += 1
            return count

        count = sum(await asyncio.gather(*(client() for _ in range(AT_ONCE))))
        while True:
            async with http.get(f"{url}/ibbot/status") as response:
                stats = (await response.json())["data"]["ibbot_task_stats"]
            assert not stats["failed"]
            if stats["completed"] == stats["total"]:
                return count
            await asyncio.sleep(0.02)


def ours(rig: Rig, model: str, database: str, events: int) -> float:
    with rig.server(database, events, IBBOT_MODEL="m", OPENAI_BASE_URL=model) as ibbot:
        uvloop.run(tasks_done(ibbot.url, model, ibbot.admin_token, seconds=0.1))
        catch_up(ibbot)
        started = time.monotonic()
        count = uvloop.run(tasks_done(ibbot.url, model, ibbot.admin_token))
        catch_up(ibbot)
        return count / (time.monotonic() - started)


def dbos(rig: Rig, model: str, database: str, threaded: bool) -> float:
    settings = {"MODEL": model, "THREADED": str(int(threaded)), "POOL": str(DBOS_POOL)}
    with (
        rig.place(database) as (folder, url),
        peer("workflow", FOLDER=str(folder), DATABASE=url or "", **settings) as at,
    ):
        uvloop.run(tasks_done(at, model, seconds=0.1))
        started = time.monotonic()
        return uvloop.run(tasks_done(at, model)) / (time.monotonic() - started)


def main(rig: Rig) -> None:
    heading("Database", "Log", "ibbot", "DBOS, coroutines", "DBOS, threads", "Ratio to the better")
    with peer("model", DELAY="0") as model:
        for database in DATABASES:
            rounds = [
                [
                    *(dbos(rig, model, database, threaded) for threaded in (False, True)),
                    *(ours(rig, model, database, events) for events in SIZES),
                ]
                for _ in range(ROUNDS)
            ]
            coroutines, threads, *rates = (median(column) for column in zip(*rounds, strict=True))
            for events, rate in zip(SIZES, rates, strict=True):
                figures = (f"{each:.0f}" for each in (rate, coroutines, threads))
                row(database, f"{events:,}", *figures, f"{rate / max(coroutines, threads):.2f}x")

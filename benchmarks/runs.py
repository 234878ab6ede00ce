"""One task against 100 at once, with a model that takes 1 s a call. A task is three calls and one file."""

import asyncio
import time
from statistics import median

import aiohttp

from benchmarks.load import peak_megabytes
from benchmarks.peers.running import peer
from benchmarks.rig import DATABASES, Rig
from benchmarks.table import heading, row
from tests.support.server import Ibbot

ROUNDS = 3


async def seconds_for(ibbot: Ibbot, count: int, soonest: float = 0) -> float:
    """From the first request to the last task's end, as a client sees it."""
    async with aiohttp.ClientSession(ibbot.url, headers={"Authorization": f"Bearer {ibbot.admin_token}"}) as http:

        async def completed() -> int:
            async with http.get("/ibbot/status") as response:
                stats = (await response.json())["data"]["ibbot_task_stats"]
            assert not stats["failed"]
            return stats["completed"]

        async def submit(number: int) -> None:
            async with http.post("/ibbot/process", json={"user_id": f"u{number}", "input": "帮我建个网站"}) as response:
                response.raise_for_status()

        goal, started = await completed() + count, time.monotonic()
        await asyncio.gather(*map(submit, range(count)))
        await asyncio.sleep(started + soonest - time.monotonic())  # asking before then would only add load
        while await completed() < goal:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return time.monotonic() - started


def main(rig: Rig) -> None:
    heading("Database", "One task", "100 at once", "Ratio", "Peak memory")
    with peer("model", DELAY="1") as model:
        for database in DATABASES:
            with rig.server(database, IBBOT_MODEL="m", OPENAI_BASE_URL=model) as ibbot:
                one, many = (median(asyncio.run(seconds_for(ibbot, n, 3)) for _ in range(ROUNDS)) for n in (1, 100))
                memory = peak_megabytes(ibbot.process.pid)
            row(database, f"{one:.2f} s", f"{many:.2f} s", f"{many / one:.2f}x", f"{memory} MB")

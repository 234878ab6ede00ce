"""One node against three, where the model's delay is the limit: 10 runs at once on each, and 1 s a call."""

import asyncio
from contextlib import ExitStack

from benchmarks.peers.running import peer
from benchmarks.rig import POSTGRESQL, Rig
from benchmarks.runs import seconds_for
from benchmarks.table import heading, row
from tests.support.server import Ibbot

TASKS_FOR_EACH_NODE = 100


def runs_a_second(rig: Rig, model: str, count: int) -> float:
    """Every request goes to the first node."""
    settings = {"IBBOT_MODEL": "m", "OPENAI_BASE_URL": model, "IBBOT_MAX_CONCURRENT_TASKS": 10}
    with rig.place(POSTGRESQL) as (folder, url), ExitStack() as stack:
        nodes = [stack.enter_context(Ibbot(folder / str(n), url, **settings)) for n in range(count)]
        tasks = count * TASKS_FOR_EACH_NODE
        return tasks / asyncio.run(seconds_for(nodes[0], tasks, soonest=20))


def main(rig: Rig) -> None:
    heading("Runs a second, one node", "Three nodes", "Ratio")
    with peer("model", DELAY="1") as model:
        one, three = (runs_a_second(rig, model, count) for count in (1, 3))
    row(f"{one:.1f}", f"{three:.1f}", f"{three / one:.2f}x")

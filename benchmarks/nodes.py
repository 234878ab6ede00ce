"""One node against three, where the model's delay is the limit: 10 runs at once on each, and 1 s a call."""

import asyncio
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import heading, peer, row
from benchmarks.runs import seconds_for
from tests.support.postgres import Postgres
from tests.support.server import Ibbot

TASKS_FOR_EACH_NODE = 100


def runs_a_second(database: str, model: str, count: int) -> float:
    """Every request goes to the first node."""
    settings = {"IBBOT_MODEL": "m", "OPENAI_BASE_URL": model, "IBBOT_MAX_CONCURRENT_TASKS": 10}
    with TemporaryDirectory() as folder, ExitStack() as stack:
        nodes = [stack.enter_context(Ibbot(Path(folder, str(n)), database, **settings)) for n in range(count)]
        tasks = count * TASKS_FOR_EACH_NODE
        return tasks / asyncio.run(seconds_for(nodes[0], tasks, soonest=20))


def main() -> None:
    heading("Runs a second, one node", "Three nodes", "Ratio")
    with Postgres(durable=True) as postgres, peer("model", DELAY="1") as model:
        one, three = (runs_a_second(postgres.new_database(), model, count) for count in (1, 3))
    row(f"{one:.1f}", f"{three:.1f}", f"{three / one:.2f}x")

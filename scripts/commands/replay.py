"""`ibbot replay`."""

from argparse import Namespace

import anyio

from domain.task import Task
from handlers.audit.recorded import Diverged
from handlers.audit.replay import replay
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from store.log import Log


def run(arguments: Namespace, settings: Settings) -> int:
    with opened(settings) as storage:
        named = storage.load(arguments.id)
        run_id = named.run_id if isinstance(named, Task) else arguments.id
        if run_id is None:
            raise Problem(f"{arguments.id} started no run, so there is nothing to replay")
        try:
            steps = anyio.run(_replay, Log(storage), run_id)
        except Diverged as difference:
            print(f"{run_id} differs:\n{difference}")
            return 1
    print(f"{run_id} replays as recorded: {steps} steps")
    return 0


async def _replay(log: Log, run_id: str) -> int:
    async with log.running():
        return await replay(log, run_id)

"""From the start of `ibbot serve` on a large log until it says that it is ready; and `ibbot --help`."""

import subprocess
import time
from statistics import median

from benchmarks.load import catch_up, milliseconds
from benchmarks.rig import DATABASES, LARGE, Rig
from benchmarks.table import heading, row
from tests.support.server import IBBOT, Ibbot

ROUNDS = 5


def seconds_to_ready(ibbot: Ibbot) -> float:
    ibbot.kill()
    started = time.monotonic()
    ibbot.start().get("/health/ready").raise_for_status()
    return time.monotonic() - started


def main(rig: Rig) -> None:
    heading("Database", "Ready, by rules", "Ready, with a model")
    for database in DATABASES:
        figures = []
        for settings in ({}, {"IBBOT_MODEL": "m", "OPENAI_BASE_URL": "http://127.0.0.1/never-called"}):
            with rig.server(database, LARGE, **settings) as ibbot:
                catch_up(ibbot)
                figures.append(f"{median(seconds_to_ready(ibbot) for _ in range(ROUNDS)):.2f} s")
        row(database, *figures)
    help_cost = milliseconds(lambda: subprocess.run([IBBOT, "--help"], stdout=subprocess.DEVNULL, check=True), 20)
    print(f"\n`ibbot --help`: {help_cost:.0f} ms")

"""Rebuild, verify, export and import on a log of 1,000,000 events, and what a rebuild does to a server's commands."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.load import catch_up, peak_megabytes
from benchmarks.peers.projection import events_a_second
from benchmarks.rig import DATABASES, LARGE, Rig
from benchmarks.table import heading, row
from tests.support.server import IBBOT, Ibbot


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.peak_megabytes} MB"


def timed(ibbot: Ibbot, *arguments: object) -> Cost:
    started, command = time.monotonic(), [IBBOT, *map(str, arguments)]
    process = subprocess.Popen(command, cwd=ibbot.folder, env=ibbot.environment, stdout=subprocess.DEVNULL)
    memory = 0
    while process.poll() is None:  # not `wait4`, whose figure starts at the size of this process
        memory = max(memory, peak_megabytes(process.pid))
        time.sleep(0.05)
    assert process.returncode == 0
    return Cost(time.monotonic() - started, memory)


def rebuild_beside_commands(ibbot: Ibbot) -> tuple[Cost, float]:
    """Also the longest that one of 20 commands a second waited. Any that fails spoils the run."""
    longest = 0.0
    with ibbot, ThreadPoolExecutor() as pool:
        catch_up(ibbot)
        rebuilding = pool.submit(timed, ibbot, "rebuild")
        while not rebuilding.done():
            started = time.monotonic()
            ibbot.post("/api/kanban", {"title": "during a rebuild"}).raise_for_status()
            longest = max(longest, time.monotonic() - started)
            time.sleep(0.05)
    return rebuilding.result(), longest


def main(rig: Rig) -> None:
    heading("Database", "Import", "Rebuild", "Events a second", "Stock", "Ratio", "Longest wait", "Verify", "Export")
    for database in DATABASES:
        with rig.place(database) as (folder, url):
            stock = events_a_second(url, folder)
        with rig.place(database) as (folder, url):
            ibbot = Ibbot(folder, url)
            imported = timed(ibbot, "import", rig.backup(LARGE), "--unfinished", "resume")
            rebuilt, longest = rebuild_beside_commands(ibbot)
            verified, exported = timed(ibbot, "verify"), timed(ibbot, "export", folder / "again")
        ours = LARGE / rebuilt.seconds
        rates = (f"{ours:,.0f}", f"{stock:,.0f}", f"{ours / stock:.1f}x")
        row(database, imported, rebuilt, *rates, f"{longest:.2f} s", verified, exported)

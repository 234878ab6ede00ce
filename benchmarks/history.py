"""Rebuild, verify, export and import on a log of 1,000,000 events, and what a rebuild does to a server's commands."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import heading, row
from benchmarks.peers.projection import events_a_second
from tests.support.postgres import Postgres
from tests.support.server import IBBOT, Ibbot

EVENTS = 1_000_000


def timed(ibbot: Ibbot, *arguments: object) -> tuple[float, int]:
    """Seconds, and peak megabytes."""
    started, command = time.monotonic(), [IBBOT, *map(str, arguments)]
    process = subprocess.Popen(command, cwd=ibbot.folder, env=ibbot.environment, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return time.monotonic() - started, usage.ru_maxrss // 1024


def rebuild_beside_commands(ibbot: Ibbot) -> tuple[float, int, float]:
    """Also the longest that one of 20 commands a second waited. Any that fails spoils the run."""
    longest = 0.0
    with ibbot, ThreadPoolExecutor() as pool:
        ibbot.get("/api/kanban", q="catch up")
        rebuilding = pool.submit(timed, ibbot, "rebuild")
        while not rebuilding.done():
            started = time.monotonic()
            ibbot.post("/api/kanban", {"title": "during a rebuild"}).raise_for_status()
            longest = max(longest, time.monotonic() - started)
            time.sleep(0.05)
    return *rebuilding.result(), longest


def main() -> None:
    heading("Database", "Import", "Rebuild", "Events a second", "Stock", "Ratio", "Longest wait", "Verify", "Export")
    with Postgres(durable=True) as postgres, TemporaryDirectory() as folder:
        source, backup = Ibbot(Path(folder, "source")), Path(folder, "backup")
        source.token("setup", "admin")
        subprocess.run([sys.executable, "-m", "benchmarks.big_log", source.folder, str(EVENTS)], check=True)
        timed(source, "export", backup)
        for name, new in (("SQLite", lambda: None), ("PostgreSQL", postgres.new_database)):
            ibbot = Ibbot(Path(folder, name), new())
            imported = timed(ibbot, "import", backup, "--unfinished", "resume")
            seconds, memory, longest = rebuild_beside_commands(ibbot)
            ours, stock = EVENTS / seconds, events_a_second(new(), folder)
            verified, exported = timed(ibbot, "verify"), timed(ibbot, "export", Path(folder, "again"))
            costs = [f"{s:.0f} s, {mb} MB" for s, mb in (imported, (seconds, memory), verified, exported)]
            row(
                name,
                *costs[:2],
                f"{ours:,.0f}",
                f"{stock:,.0f}",
                f"{ours / stock:.1f}x",
                f"{longest:.2f} s",
                *costs[2:],
            )

"""`python -m benchmarks [NAME…]`: all of them, or those named."""

import resource
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import Rig
from tests.support.postgres import Postgres

BENCHMARKS = (
    *("tasks", "cards", "reads", "start", "overload", "runs", "board", "memoir", "history", "nodes"),
    "preferences",  # after the rest, since removing its many files leaves the disk slow for minutes
    *("routing", "stages"),
)

names = sys.argv[1:] or BENCHMARKS
if not set(names) <= set(BENCHMARKS):
    sys.exit(f"The benchmarks are: {', '.join(BENCHMARKS)}")
_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))  # a socket is a file
with TemporaryDirectory() as folder, Postgres(durable=True) as postgres:
    rig = Rig(Path(folder), postgres)
    for name in names:
        print(f"\n## {name}\n", flush=True)
        started = time.monotonic()
        import_module(f"benchmarks.{name}").main(rig)
        print(f"\n({time.monotonic() - started:.0f} s)", flush=True)

"""Starting a peer."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.programs import eventually, free_port, is_listening

ROOT = Path(__file__).parents[2]


@contextmanager
def peer(module: str, **environment: str):
    """One uvicorn worker, on the same event loop and HTTP parser as ibbot."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", f"benchmarks.peers.{module}:app", "--port", str(port)]
    quiet = ["--no-access-log", "--log-level", "warning", "--no-server-header", "--no-proxy-headers"]
    process = subprocess.Popen([*command, *quiet], env=os.environ | environment, cwd=ROOT)
    try:
        eventually(lambda: is_listening(port), 60)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def stock_settings(database: str | None, folder: Path) -> dict[str, str]:
    if database is None:
        return {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": f"{folder}/stock.db"}
    url = urlsplit(database)
    parts = {"DBNAME": url.path[1:], "HOST": url.hostname, "PORT": url.port, "USER": url.username, "PASSWORD": "-"}
    return {"PERSISTENCE_MODULE": "eventsourcing.postgres"} | {f"POSTGRES_{k}": str(v) for k, v in parts.items()}

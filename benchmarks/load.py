"""Loading a server, and measuring what that costs it."""

import re
import subprocess
import timeit
from pathlib import Path
from statistics import median

from handlers.kept_folder import BOOKMARK
from projections.preferences import changed_since
from tests.support.programs import eventually
from tests.support.server import Ibbot

HERE = Path(__file__).parent


def send(url: str, script: str, *arguments: object, token: str, connections: int, seconds: int) -> int:
    """How many requests were answered. Any that was not a success spoils the run."""
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-H", f"Authorization: Bearer {token}"]
    report = subprocess.check_output(["wrk", *options, "-s", HERE / script, url, "--", *map(str, arguments)], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return int(re.search(r"(\d+) requests in", report)[1])


def catch_up(ibbot: Ibbot) -> None:
    """Returns once all that follows the log has: the search index, and the preference files."""
    ibbot.get("/api/kanban", q="nothing").raise_for_status()
    checkpoint = ibbot.folder / "user_prefs" / BOOKMARK
    with ibbot.storage() as storage:
        eventually(lambda: not changed_since(storage.db, _number_in(checkpoint)), 300)


def _number_in(file: Path) -> int:
    return int(file.read_text() or 0) if file.exists() else 0


def peak_megabytes(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) // 1024 if found else 0  # it has ended


def milliseconds(action, times: int = 300) -> float:
    """The median time of one call."""
    return 1000 * median(timeit.repeat(action, number=1, repeat=times))

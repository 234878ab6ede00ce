"""What each read costs through HTTP on a large log, against the same read on a small one."""

from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.big_log import BUSY_USER, NARRATOR, RARE_WORD, USUAL_USER, VOCABULARY
from benchmarks.load import catch_up, milliseconds
from benchmarks.rig import DATABASES, LARGE, SMALL, Rig
from benchmarks.table import heading, row
from tests.support.server import Ibbot, data

ROUNDS = 5


def reads_of(ibbot: Ibbot) -> dict[str, Callable[[], object]]:
    def read(path: str, token: str | None = None, **query: object) -> Callable[[], object]:
        def send() -> None:
            ibbot.get(path, token, **query).raise_for_status()

        found = ibbot.get(path, token, **query).raise_for_status().json()
        assert found["data"]["tasks"] if path == "/ibbot/tasks" else found, f"{path} found nothing"
        return send

    def a_task_of(user: str) -> str:
        return data(ibbot.get("/ibbot/tasks", user_id=user, task_type="ibbot_task", offset=15))["tasks"][0]["task_id"]

    usual, busy = a_task_of(USUAL_USER), a_task_of(BUSY_USER)
    common, middling = VOCABULARY[0], VOCABULARY[20]
    return {
        "Task list": read("/ibbot/tasks", user_id=USUAL_USER),
        "Task list, busy user": read("/ibbot/tasks", user_id=BUSY_USER),
        "Task list, busy user, by session and status": read(
            "/ibbot/tasks", user_id=BUSY_USER, s_id="s", status="completed"
        ),
        "Task": read("/ibbot/task", task_id=usual),
        "Task, busy user": read("/ibbot/task", task_id=busy),
        "Status": read("/ibbot/status"),
        "Board page": read("/api/kanban", status="blocked", assignee="remote", limit=20),
        "Chapters": read("/api/chapters", ibbot.token(NARRATOR, "member")),
        "Board search, a rare word": read("/api/kanban", q=RARE_WORD, limit=20),
        "Board search, a common word": read("/api/kanban", q=middling, limit=20),
        "Board search, the commonest word": read("/api/kanban", q=common, limit=20),
        "Audit search, a rare word": read("/api/audit/events", q=RARE_WORD, limit=20),
        "Audit search, the commonest word": read("/api/audit/events", q=common, limit=20),
        "Audit events of a type": read("/api/audit/events", type="run.completed", limit=20),
        "Audit events, busy user": read("/api/audit/events", user_id=BUSY_USER, limit=20),
        "Trace": read(f"/api/audit/trace/{usual}"),
        "Trace, busy user": read(f"/api/audit/trace/{busy}"),
    }


def costs(rig: Rig, database: str) -> dict[str, str]:
    with rig.server(database, SMALL) as small, rig.server(database, LARGE) as large:
        catch_up(small)
        catch_up(large)
        on_small, on_large, told = reads_of(small), reads_of(large), {}
        for name in on_small:
            rounds = [[milliseconds(reads[name], 10) for reads in (on_small, on_large)] for _ in range(ROUNDS)]
            before, after = (median(column) for column in zip(*rounds, strict=True))
            told[name] = f"{before:.1f} → {after:.1f} ms, {after / before:.2f}x"
        return told


def main(rig: Rig) -> None:
    heading(f"{SMALL:,} → {LARGE:,} events", *DATABASES)
    columns = list(map(partial(costs, rig), DATABASES))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))

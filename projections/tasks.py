"""Tasks of both kinds: each one's detail, a user's lists, and the turns of a session."""

from typing import Literal

from msgspec import Struct

from domain.run import ACTIVE_RUN_STATUSES, Run
from domain.task import ACTIVE_TASK_STATUSES, Task
from store.database import Database
from store.tables import Index
from store.views import View

TaskType = Literal["ibbot_task", "rtagent_task"]

ACTIVE = "processing"  # as a filter, it finds every task that has not ended
ACTIVE_STATUSES: frozenset[str] = frozenset((*ACTIVE_TASK_STATUSES, *ACTIVE_RUN_STATUSES))


class TaskRow(Struct):
    id: str
    user_id: str
    s_id: str
    stage: str  # ACTIVE, or the status that it ended with
    status: str
    position: int
    task: Task


class RunRow(Struct):
    id: str
    user_id: str
    s_id: str
    stage: str
    status: str
    position: int
    is_turn: int  # of its session, and not just a part of a task or a card
    file_count: int
    run: Run


_LISTS = (
    Index("user_id, position"),
    Index("user_id, stage, position"),
    Index("user_id, s_id, position", "s_id <> ''"),
    Index("user_id, s_id, stage, position", "s_id <> ''"),
)

TASKS = View("tasks", TaskRow, *_LISTS, version=1)
RUNS = View("runs", RunRow, *_LISTS, Index("position", f"stage = '{ACTIVE}'"), version=1)


@TASKS.from_state(Task)
def _task(task: Task) -> list[TaskRow]:
    stage = ACTIVE if task.is_active else task.status
    return [TaskRow(task.id, str(task.owner), task.s_id or "", stage, task.status, task.first_position, task)]


@RUNS.from_state(Run)
def _run(run: Run) -> list[RunRow]:
    stage = ACTIVE if run.is_active else run.status
    place = (run.id, str(run.owner), run.s_id or "", stage, run.status, run.first_position)
    return [RunRow(*place, int(run.whole == run.id), len(run.files), run)]


def find_run(db: Database, run_id: str) -> Run | None:
    row = RUNS.get(db, run_id)
    return row.run if row else None


def find_task(db: Database, task_id: str) -> tuple[Task | None, Run | None]:
    """An iBBot task with its run if it has one, or a run alone."""
    if not task_id.startswith("ibbot_"):
        return None, find_run(db, task_id)
    with db.snapshot():
        row = TASKS.get(db, task_id)
        return (row.task, find_run(db, row.task.run_id) if row.task.run_id else None) if row else (None, None)


def page(
    db: Database, task_type: TaskType, user_id: str, s_id: str | None, status: str | None, limit: int, offset: int
) -> list[Task] | list[Run]:
    """Newest first."""
    clause, parameters = "WHERE user_id = ?", [user_id]
    if s_id:
        clause += " AND s_id <> '' AND s_id = ?"
        parameters.append(s_id)
    if status:
        clause += " AND stage = ?"
        parameters.append(ACTIVE if status in ACTIVE_STATUSES else status)
    if status in ACTIVE_STATUSES and status != ACTIVE:
        clause += " AND status = ?"
        parameters.append(status)
    clause += " ORDER BY position DESC LIMIT ? OFFSET ?"
    if task_type == "ibbot_task":
        return [row.task for row in TASKS.select(db, clause, *parameters, limit, offset)]
    return [row.run for row in RUNS.select(db, clause, *parameters, limit, offset)]


def active_runs(db: Database, user_id: str | None, limit: int) -> list[Run]:
    """Oldest first; everyone's unless a user is named."""
    whose, parameters = ("AND user_id = ?", [user_id]) if user_id else ("", [])
    rows = RUNS.select(db, f"WHERE stage = '{ACTIVE}' {whose} ORDER BY position LIMIT ?", *parameters, limit)
    return [row.run for row in rows]


_EARLIER = "WHERE user_id = ? AND s_id <> '' AND s_id = ? AND position < ? {} ORDER BY position DESC LIMIT ?"


def earlier_turns(db: Database, user_id: str, s_id: str, before: int, limit: int) -> list[Task | Run]:
    """What the user asked for last in this session, oldest first."""
    turns: list[Task | Run] = [row.task for row in TASKS.select(db, _EARLIER.format(""), user_id, s_id, before, limit)]
    turns += [row.run for row in RUNS.select(db, _EARLIER.format("AND is_turn = 1"), user_id, s_id, before, limit)]
    return sorted(turns, key=lambda turn: turn.first_position)[-limit:]


def turns_named(db: Database, ids: tuple[str, ...]) -> list[Task | Run]:
    turns: list[Task | Run] = [*(row.task for row in TASKS.among(db, ids)), *(row.run for row in RUNS.among(db, ids))]
    return sorted(turns, key=lambda turn: turn.first_position)


def last_run_with_files(db: Database, user_id: str, s_id: str, before: int) -> Run | None:
    rows = RUNS.select(db, _EARLIER.format("AND status = 'completed' AND file_count > 0"), user_id, s_id, before, 1)
    return rows[0].run if rows else None

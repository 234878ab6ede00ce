"""How many tasks there are in each status: in all, for each user, and for each session. And how many users."""

from collections import Counter
from typing import get_args

import msgspec

from domain.preferences import Preferences
from domain.run import Run, RunStatus
from domain.task import Task, TaskStatus
from projections.tasks import TaskType
from store.database import Database
from store.views import Count, Tally

COUNTS = Tally("counts", version=1)

_USERS = "users"
_STATUSES: dict[TaskType, tuple[str, ...]] = {
    "ibbot_task": get_args(TaskStatus),
    "rtagent_task": get_args(RunStatus),
}


@COUNTS.from_state(Task)
def _task(task: Task) -> list[Count]:
    return _counted("ibbot_task", task)


@COUNTS.from_state(Run)
def _run(run: Run) -> list[Count]:
    counts = _counted("rtagent_task", run)
    if run.skills and run.status in ("completed", "failed"):
        counts.append(Count(_name("rtagent_task", f"skill_{run.status}"), 1))
    return counts


@COUNTS.from_state(Preferences)
def _user(preferences: Preferences) -> list[Count]:
    """Everyone who has made a request has preferences, if only empty ones."""
    return [Count(_USERS, 1)]


def by_status(db: Database, task_type: TaskType, *scope: str) -> Counter[str]:
    """`scope` is nothing, a user id, or a user id and a session id."""
    return _read(db, {_name(task_type, status, *scope): status for status in _STATUSES[task_type]})


def runs_that_used_a_skill(db: Database) -> Counter[str]:
    return _read(db, {_name("rtagent_task", status): status for status in ("skill_completed", "skill_failed")})


def user_count(db: Database) -> int:
    row = COUNTS.get(db, _USERS)
    return row.count if row else 0


def _read(db: Database, labels: dict[str, str]) -> Counter[str]:
    return Counter({labels[row.name]: row.count for row in COUNTS.among(db, labels)})


def _counted(task_type: TaskType, state: Task | Run) -> list[Count]:
    user_id = str(state.owner)
    scopes = [(), (user_id,), (user_id, state.s_id)] if state.s_id else [(), (user_id,)]
    return [Count(_name(task_type, state.status, *scope), 1) for scope in scopes]


def _name(task_type: TaskType, status: str, *scope: str) -> str:
    return msgspec.json.encode((*scope, task_type, status)).decode()  # JSON, so that no id can pass for two

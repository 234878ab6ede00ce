"""Routes that say how the server is."""

import platform
import sys
import time
from collections import Counter
from importlib.metadata import version
from typing import Any, get_args

import anyio
import psutil
from litestar import HttpMethod, get, route
from msgspec import Struct

from api.fields import Found
from api.guard import PUBLIC
from api.request import ApiRequest
from api.task_replies import duration, summary
from domain.access import Right
from domain.errors import Unavailable
from domain.messages import Duration
from domain.moments import shifted
from domain.run import RUN, Run, RunStatus
from domain.task import TaskStatus
from domain.text import Language, clipped
from domain.usage import RULES
from projections import counts, tasks, work
from store import clock
from store.database import Database

VERSION = version("ibbot")
LISTED_RUNS = 100
LONG_RUNNING_SECONDS = 30 * 60
READY_SECONDS = 2
MEGABYTE = 2**20
PROBES = (HttpMethod.GET, HttpMethod.HEAD)  # monitors use either


class Figures(Struct):
    runs: Counter[str]
    skill_runs: Counter[str]
    tasks: Counter[str]
    users: int
    active: list[Run]
    long_running: int


class Health(Struct):
    status: str = "ok"


@get("/ibbot/status", right=Right.STATUS)
async def status(request: ApiRequest) -> Found[dict[str, Any]]:
    """Counts, active runs and settings. A user or member sees only their own runs listed, and no directories."""
    services, caller, language = request.services, request.caller, request.language
    options, tracker = services.options, services.tracker
    figures = await services.log.read(_figures, None if caller.oversees else caller.user_id)
    skills = await services.skills.current()
    uptime, interval = int(time.monotonic() - services.started), round(tracker.check_interval * 1000)
    data = {
        "system": request.say("system_name"),
        "version": VERSION,
        "mode": "model" if options.model else RULES,
        "model": options.model,
        "nodes": len(tracker.lease.living),
        "uptime": uptime,
        "uptime_formatted": Duration(uptime).words(language),
        "performance": _performance(),
        "task_tracker": {
            "running": tracker.is_running,
            "last_check": tracker.last_check,
            "check_interval": interval,
            "checks_performed": tracker.checks_performed,
        },
        "rtagent_task_stats": _run_stats(figures, language),
        "ibbot_task_stats": _stats(figures.tasks, get_args(TaskStatus)),
        "user_count": figures.users,
        "skill_count": len(skills.offered),
        "cache_stats": {
            "rtagent_tasks": figures.runs.total(),
            "ibbot_tasks": figures.tasks.total(),
            "user_preferences": figures.users,
            "skill_docs": len(skills.all),
        },
        "monitoring": {
            "real_time_updates": True,
            "task_check_interval": interval,
            "max_concurrent_tasks": options.max_concurrent_tasks,
            "task_timeout": round(options.task_timeout * 1000),
            "task_timeout_formatted": Duration(options.task_timeout, in_minutes=True).words(language),
        },
    }
    if caller.oversees:
        data["directories"] = {name: str(path) for name, path in options.directories.items()}
    return Found(data=data)


@route("/health/live", http_method=PROBES, right=PUBLIC)
async def live() -> Health:
    """The process answers."""
    return Health()


@route("/health/ready", http_method=PROBES, right=PUBLIC)
async def ready(request: ApiRequest) -> Health:
    """The database answers too."""
    with anyio.move_on_after(READY_SECONDS):
        await request.services.log.read(Database.head)
        return Health()
    raise Unavailable("database_unavailable")


def _figures(db: Database, user_id: str | None) -> Figures:
    with db.snapshot():
        return Figures(
            counts.by_status(db, "rtagent_task"),
            counts.runs_that_used_a_skill(db),
            counts.by_status(db, "ibbot_task"),
            counts.user_count(db),
            tasks.active_runs(db, user_id, LISTED_RUNS),
            len(work.begun_before(db, RUN, shifted(clock.now(), -LONG_RUNNING_SECONDS))),
        )


def _stats(counted: Counter[str], statuses: tuple[str, ...]) -> dict[str, Any]:
    totals = summary(counted)
    ended = {"completed": totals.completed_tasks, "failed": totals.failed_tasks}
    return {"total": totals.total_tasks} | {status: counted[status] for status in statuses} | ended


def _run_stats(figures: Figures, language: Language) -> dict[str, Any]:
    now, statuses = clock.now(), get_args(RunStatus)
    timed = [(run, duration(run, now)) for run in figures.active]
    return _stats(figures.runs, statuses) | {
        "skill_completed": figures.skill_runs["skill_completed"],
        "skill_failed": figures.skill_runs["skill_failed"],
        "other": figures.runs.total() - sum(figures.runs[status] for status in statuses),
        "active_tasks": summary(figures.runs).active_tasks,
        "long_running_tasks": figures.long_running,
        "active_tasks_list": [
            {
                "task_id": run.id,
                "user_id": run.owner,
                "status": run.status,
                "instruction": clipped(run.instruction, 50),
                "start_time": run.started_at or run.created_at,
                "duration": seconds,
            }
            for run, seconds in timed
        ],
        "long_running_tasks_list": [
            {
                "task_id": run.id,
                "user_id": run.owner,
                "duration": seconds,
                "duration_formatted": Duration(seconds).words(language),
            }
            for run, seconds in timed
            if seconds >= LONG_RUNNING_SECONDS
        ],
    }


def _performance() -> dict[str, Any]:
    used, total = psutil.Process().memory_info().rss, psutil.virtual_memory().total
    return {
        "memory_usage_mb": round(used / MEGABYTE),
        "memory_total_mb": round(total / MEGABYTE),
        "memory_usage_percent": round(100 * used / total, 1),
        "platform": sys.platform,
        "node_version": None,
        "python_version": platform.python_version(),
    }


ROUTES = [status, live, ready]

"""What can be done to tasks. A task and its run always change in the same commit."""

import secrets
from collections.abc import Iterable
from typing import Any

from domain import run as runs
from domain import task as tasks
from domain.access import Caller, Right
from domain.aggregate import Aggregate
from domain.errors import Conflict, Forbidden, NotFound
from domain.events import Event
from domain.run import Run, RunRequested
from domain.task import Task, TaskRequested
from domain.text import language_of
from handlers.preferences.commands import ensure_known
from handlers.tasks import cues
from store.transaction import Transaction

MAX_ADDRESSES = 200


def submit(tx: Transaction, caller: Caller, user_id: str, text: str, s_id: str | None) -> Task:
    caller.require_to_act_for(user_id)
    ensure_known(tx, user_id)
    requested = TaskRequested(text, s_id, language_of(text), caller.may(Right.OUTWARD_TOOLS))
    return tx.append(Task(id=tx.new_id("ibbot"), owner=user_id), [requested])


def execute(
    tx: Transaction, caller: Caller, user_id: str, instruction: str, skills: tuple[str, ...], s_id: str | None
) -> Run:
    caller.require_to_act_for(user_id)
    ensure_known(tx, user_id)
    outward = caller.may(Right.OUTWARD_TOOLS)
    run_id = tx.new_id("rtagent")
    return start_run(
        tx,
        run_id,
        user_id,
        request=instruction,
        instruction=instruction,
        addresses=typed_addresses(instruction),
        skills=skills,
        s_id=s_id,
        outward=outward,
    )


def start_run(tx: Transaction, run_id: str, user_id: str, *, request: str, **details: Any) -> Run:
    requested = RunRequested(
        request=request, language=language_of(request), link_secret=secrets.token_hex(16), **details
    )
    return tx.append(Run(id=run_id, owner=user_id), [requested])


def typed_addresses(*texts: str) -> tuple[str, ...]:
    """Only ever from a person's own words, never from what a model helped to write."""
    return tuple(dict.fromkeys(address for text in texts for address in cues.emails(text)))[:MAX_ADDRESSES]


def cancel(tx: Transaction, caller: Caller, task_id: str, user_id: str | None) -> Task | Run:
    state = visible_task(caller, tx.get(Aggregate, task_id), user_id)
    if isinstance(state, Run):
        return end_run(tx, state, runs.cancel(state))
    if state.is_active and state.run_id and (run := tx.get(Run, state.run_id)):
        end_run(tx, run, runs.cancel(run))
        state = tx.get(Task, task_id) or state
    return tx.append(state, tasks.cancel(state))


def cancel_if_active(tx: Transaction, run_id: str) -> None:
    if (run := tx.get(Run, run_id)) and run.is_active:
        end_run(tx, run, runs.cancel(run))


def answer(tx: Transaction, caller: Caller, task_id: str, user_id: str | None, text: str) -> Run:
    state = visible_task(caller, tx.get(Aggregate, task_id), user_id)
    caller.require_to_act_for(str(state.owner))
    run = state if isinstance(state, Run) else tx.get(Run, state.run_id) if state.run_id else None
    if run is None:
        raise Conflict("no_question")
    return tx.append(run, runs.answer(run, text))


def end_run(tx: Transaction, run: Run, events: Iterable[Event]) -> Run:
    run = tx.append(run, events)
    if run.parent and (task := tx.get(Task, run.parent)):
        tx.append(task, tasks.follow(task, run))
    return run


def visible_task(caller: Caller, state: Aggregate | None, user_id: str | None) -> Task | Run:
    """`user_id` is who the caller says that the task belongs to."""
    if not isinstance(state, Task | Run):
        raise NotFound("task_not_found")
    caller.require_access_to(state.owner)
    if user_id and user_id != state.owner:
        raise Forbidden("task_forbidden")
    return state

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest
from msgspec.structs import replace

from benchmarks import big_log
from domain.aggregate import Aggregate, claim
from domain.errors import Refusal
from domain.preferences import Preference, note
from domain.run import ModelAnswered, Run, RunCompleted, RunFailed, SavedFile, ToolCall, ToolFinished
from domain.task import Intent, Task, TaskAnalysed, TaskCompleted, TaskDispatched, TaskFailed
from domain.work import StaleAttempt, WorkReleased
from handlers.accounts import commands as accounts
from handlers.allowances import charge
from handlers.preferences.commands import preferences_of
from handlers.receipts import once
from handlers.tasks import commands as tasks
from projections.preferences import DETAILS
from scripts.database import SCHEMA
from store import rebuild as rebuild_module
from store.following import follow
from store.rebuild import Difference, check, rebuild
from store.storage import Storage
from store.writer import Writer
from tests.support.commands import ADMIN, action, commit, set_metadata
from tests.support.programs import eventually


def random_command(chance, streams):
    user, s_id = chance.choice(["甲", "b", 'c"d']), chance.choice([None, "s1", "s2"])
    name, number = chance.choice("xyz"), chance.randrange(4)
    stream, step = chance.choice(streams[-12:] or ["none"]), chance.randrange(6)

    def advance(tx):
        state = tx.get(Aggregate, stream)
        if state is None or not (jobs := list(state.jobs())):
            return
        if step == 0:
            tx.append(state, claim(state, jobs[0].kind, name, tx.now))
        elif step == 1 and state.claims:
            tx.append(state, [WorkReleased(jobs[0].kind, "lost")])
        elif isinstance(state, Run):
            files = {name: SavedFile(name, 1) if number else None}
            steps = [ModelAnswered("", (ToolCall("1", "t", "{}"),)), ToolFinished("1", "t", "ok", "", files)]
            tasks.end_run(tx, state, [[*steps, RunCompleted("好"), RunFailed("no")][step - 2]])
        elif isinstance(state, Task) and step < 4:
            run_id = tx.new_id("rtagent")
            tx.append(state, [TaskAnalysed(Intent(is_skill_task=True), "rules"), TaskDispatched(run_id, "i", ("a",))])
            details = {"instruction": "i", "skills": ("a",), "s_id": state.s_id, "outward": False, "parent": state.id}
            streams.append(tasks.start_run(tx, run_id, state.owner, request="r", **details).id)
        else:
            tx.append(state, [TaskCompleted("ok") if step == 4 else TaskFailed("no")])

    return chance.choice(
        [
            *[advance] * 8,
            big_log.card,
            big_log.sitting,
            lambda tx: streams.append(tasks.submit(tx, ADMIN, user, "做个网站", s_id).id),
            lambda tx: streams.append(tasks.execute(tx, ADMIN, user, "do it", ("a",)[:number], s_id).id),
            lambda tx: tasks.cancel(tx, ADMIN, stream, None),
            set_metadata(user, **{name: number or None}),
            lambda tx: tx.append(preferences_of(tx, user), note([Preference(name, "design", str(number), tx.now)])),
            lambda tx: accounts.issue_token(tx, name, "service"),
            lambda tx: accounts.revoke_tokens(tx, name),
            lambda tx: accounts.register(tx, f"1380000000{number}", name, "hash"),
            lambda tx: accounts.grant(tx, f"1380000000{number}", "member"),
            lambda tx: charge(tx, replace(ADMIN, role="user", user_id=user), 5),
            lambda tx: once(tx, name, b"%d" % number, lambda: b"{}"),
        ]
    )


def play(writers, seed, batches):
    chance, streams = random.Random(seed), []
    for _ in range(batches):
        batch = [random_command(chance, streams) for _ in range(chance.randint(1, 12))]
        for command in commit(chance.choice(writers), *batch):
            assert command.error is None or isinstance(command.error, Refusal | StaleAttempt)


def contents(storage):
    for view in storage.views:
        while view.follows and follow(storage, view) < storage.db.head().position:
            pass
    counted = {"counts": "WHERE count <> 0"}
    return {v.name: v.select(storage.db, f"{counted.get(v.name, '')} ORDER BY {v.key}") for v in storage.views}


@pytest.mark.parametrize("seed", range(6))
def test_rebuilt_views_equal_live_ones_after_any_commands(open_storage, seed, monkeypatch):
    monkeypatch.setattr(rebuild_module, "PAGE", 37)  # so that streams straddle pages
    storage = open_storage()
    play([Writer(storage), Writer(open_storage())], seed, 80)
    live = contents(storage)
    rebuild(storage, storage.views)
    assert contents(storage) == live
    assert all(live.values())


def test_a_rebuild_takes_in_what_is_written_meanwhile(open_storage, monkeypatch):
    monkeypatch.setattr(rebuild_module, "PAGE", 50)
    monkeypatch.setattr(rebuild_module, "CLOSE_ENOUGH", 20)
    storage, writer = open_storage(), Writer(open_storage())
    play([writer], 0, 50)
    writing = threading.Thread(target=play, args=([writer], 1, 300))
    writing.start()
    while writing.is_alive():
        rebuild(storage, storage.views)
        assert check(storage, storage.views) == []
    assert check(storage, storage.views) == []


def test_commands_go_on_while_a_rebuild_waits_for_a_vacuum(postgres):
    url = postgres.new_database()
    storage = Storage(url, SCHEMA, create=True)
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as vacuum:
        vacuum.execute(f"LOCK TABLE {DETAILS.name} IN SHARE UPDATE EXCLUSIVE MODE")
        rebuilding = pool.submit(rebuild, storage, [DETAILS])
        eventually(lambda: storage.db.query("SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'relation'"))
        Writer(storage).run(set_metadata("a", x=1), action())
    rebuilding.result()
    assert DETAILS.get(storage.db, "a")
    storage.db.disconnect()


def test_a_check_names_the_rows_that_differ_and_a_rebuild_mends_them(storage):
    commit(Writer(storage), *(set_metadata(user, x=1) for user in "abc"))
    storage.db.query("UPDATE preference_details SET metadata = '{}' WHERE user_id = 'a'")
    storage.db.query("DELETE FROM preference_details WHERE user_id = 'c'")
    assert check(storage, storage.views) == [
        Difference("preference_details", "a"),
        Difference("preference_details", "c"),
    ]
    rebuild(storage, [DETAILS])
    assert check(storage, storage.views) == []


def test_an_interrupted_rebuild_changes_nothing(storage):
    def interrupt(done, total):
        raise KeyboardInterrupt

    play([Writer(storage)], 0, 20)
    live, tables = contents(storage), storage.db.table_names()
    with suppress(KeyboardInterrupt):
        rebuild(storage, storage.views, interrupt)
    assert (contents(storage), storage.db.table_names()) == (live, tables)


def test_a_view_whose_version_changed_is_stale_until_rebuilt(open_storage):
    Writer(open_storage()).run(set_metadata("a", x=1), action())
    newer = DETAILS.named(DETAILS.name)
    newer.version += 1
    storage = open_storage(replace(SCHEMA, views=[newer]))
    assert storage.stale_views() == [newer]
    rebuild(storage, [newer])
    assert storage.stale_views() == []

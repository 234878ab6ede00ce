"""Crashes, outages and races, against real servers."""

import json
import resource
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psycopg

from domain.work import MAX_TRIES
from tests.support.model import Held, call, in_turn, intent
from tests.support.postgres import Postgres
from tests.support.programs import eventually
from tests.support.server import data

ENDINGS = ("completed", "failed", "cancelled")


def builds_a_site(model):
    model.always("intent", intent("aiweb-skill.md"))
    model.always("run", in_turn(call("write_file", path="index.html", content="<h1>你好</h1>"), "Done."))


def test_after_kill_9_under_load_every_accepted_request_ends_and_none_twice(serve, database, model):
    builds_a_site(model)
    ibbot, accepted, stop = serve(database, model, IBBOT_LEASE="1s"), {}, threading.Event()

    def client(number):
        for turn in range(10**6):
            body, key = {"user_id": f"user{number}", "input": f"建网站 {turn}"}, {"Idempotency-Key": f"{number}-{turn}"}
            while (number, turn) not in accepted:
                with suppress(httpx2.TransportError):
                    accepted[number, turn] = data(ibbot.post("/ibbot/process", body, headers=key))["ibbot_task_id"]
                time.sleep(0.02)
            if stop.is_set():
                return

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        try:
            for kill in range(1, 4):
                eventually(lambda: len(accepted) > 60 * kill)  # noqa: B023
                ibbot.kill()
                ibbot.start()
        finally:
            stop.set()
        for finished in clients:
            finished.result()
    assert {ibbot.ended(task_id, 60)["status"] for task_id in accepted.values()} == {"skill_completed"}
    seen = Counter((record.stream, record.event.topic()) for record in ibbot.records())
    assert {stream for stream, topic in seen if topic == "task.requested"} == set(accepted.values())
    once_each = ("task.analysed", "task.completed", "run.requested", "run.tool_finished", "run.completed")
    for topic in once_each:
        assert [count for (_, kind), count in seen.items() if kind == topic] == [1] * len(accepted)
    assert any(topic == "work.released" for _, topic in seen), "no kill caught any work in flight"
    assert ibbot.command("rebuild", "--check").returncode == 0


def test_work_that_always_raises_ends_visibly_and_other_work_moves(serve, model):
    builds_a_site(model)
    ibbot = serve(None, model)
    model.answers("run", held := Held(call("write_file", path="index.html", content="x")))
    doomed = ibbot.execute("a site")
    held.reached.wait(10)
    (ibbot.folder / "tasks" / doomed).symlink_to(ibbot.folder)  # its workspace can never be restored
    ibbot.kill()
    ibbot.start()
    assert ibbot.ended(ibbot.submit("a site"))["status"] == "skill_completed"
    assert f"{MAX_TRIES} tries" in ibbot.ended(doomed)["error"]
    assert ibbot.topics(doomed).count("work.claimed") == MAX_TRIES


def test_work_that_kills_the_process_is_given_up(serve, model):
    ibbot, kills = serve(None, model), []
    model.always("run", lambda asked: (kills.append(ibbot.process.kill()), "never read")[1])
    with suppress(httpx2.TransportError):
        ibbot.execute("poison")
    [doomed] = {record.stream for record in ibbot.records() if record.stream.startswith("rtagent")}
    while "run.failed" not in ibbot.topics(doomed):
        if ibbot.process.poll() is not None:
            ibbot.start()
        time.sleep(0.05)
    assert 1 < len(kills) <= MAX_TRIES
    assert "its server stopped" in ibbot.ended(doomed)["error"]
    model.always("run", "Done.")
    assert ibbot.ended(ibbot.execute("harmless"))["status"] == "completed"


def test_a_stopped_database_makes_it_not_ready_and_then_work_resumes_unaided(serve, model):
    builds_a_site(model)
    model.answers("run", held := Held("Done."))
    with Postgres() as postgres:
        ibbot = serve(postgres.new_database(), model)
        task_id = ibbot.submit("建个网站")
        held.reached.wait(10)
        with psycopg.connect(postgres.url(), autocommit=True) as admin:
            cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
            assert admin.execute(cut).fetchall() == [(True,)]
        postgres.stop()
        held.release.set()
        assert ibbot.get("/health/ready").status_code == 503
        assert ibbot.get("/health/live").status_code == 200
        refused = ibbot.post("/ibbot/process", {"user_id": "a", "input": "建个网站"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        postgres.start()
        eventually(lambda: ibbot.get("/health/ready").status_code == 200)
        assert ibbot.ended(task_id)["status"] == "skill_completed"
        assert len(model.asked("run")) == 1
        assert [ibbot.task(task_id)["status"] for _ in range(12)] == ["skill_completed"] * 12, "every reader is back"
        assert ibbot.ended(ibbot.submit("再建一个"))["status"] == "skill_completed"
        ibbot.stop()
    assert "Traceback" not in ibbot.output


def test_nul_and_lone_surrogates_are_refused_from_a_client_and_replaced_from_a_model(serve, database, model):
    ibbot, bad = serve(database, model), "a\x00b\ud800c"
    refused = ibbot.request("POST", "/ibbot/process", content=json.dumps({"user_id": "a", "input": bad}))
    assert refused.status_code == 400
    model.answers("intent", json.dumps(intent("aiweb-skill.md", user_preferences_identified=[bad])))
    model.answers("run", call("write_file", path="a.txt", content=bad), {"role": "assistant", "content": bad})
    task = ibbot.ended(ibbot.submit("建个网站"))
    assert (task["status"], task["reply"]) == ("skill_completed", "a\ufffdb\ufffdc")
    assert ibbot.http.get(task["result"]["files"][0]["url"]).text == "a\ufffdb\ufffdc"
    assert data(ibbot.get("/ibbot/preferences", user_id="user123"))["preferences"][0]["summary"] == "a\ufffdb\ufffdc"


def test_when_cancel_races_completion_one_wins_and_every_reply_agrees_with_the_log(serve, database, model):
    ibbot, answers = serve(database, model), {}
    model.always("run", lambda asked: answers[asked.messages[-1]["content"]])

    def race(number):
        held = answers[f"race {number}"] = Held()
        run_id = ibbot.execute(f"race {number}")
        held.reached.wait(20)
        threading.Timer(0.02 * (number % 4 == 0), held.release.set).start()
        time.sleep(number % 4 * 0.008)
        return run_id, ibbot.post("/ibbot/task/cancel", {"task_id": run_id}).status_code

    with ThreadPoolExecutor(4) as pool:
        replies = dict(pool.map(race, range(200)))
    endings = [(r.stream, r.event.topic()) for r in ibbot.records() if r.event.topic().endswith(ENDINGS)]
    assert len(endings) == 200
    assert dict(endings) == {run: {200: "run.cancelled", 409: "run.completed"}[code] for run, code in replies.items()}
    assert set(replies.values()) == {200, 409}


def test_admin_commands_write_beside_a_busy_server(serve, database):
    ibbot, stop = serve(database), threading.Event()

    def client(number):
        statuses = set()
        while not stop.is_set():
            statuses.add(
                ibbot.post("/ibbot/preferences/update", {"user_id": f"u{number}", "address": "北京"}).status_code
            )
        return statuses

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client, number) for number in range(4)]
        commands = [
            ("token", "a", "--role", "service"),
            ("rebuild",),
            ("token", "a", "--revoke"),
            ("rebuild", "--check"),
        ]
        done = [ibbot.command(*command) for command in commands]
        stop.set()
    assert [command.returncode for command in done] == [0] * 4, [command.stderr for command in done]
    assert [client.result() for client in clients] == [{200}] * 4


def test_a_rebuild_calls_no_model_and_starts_no_work(serve, database, model):
    builds_a_site(model)
    ibbot = serve(database, model, TASK_CHECK_INTERVAL="50ms")
    before = [ibbot.ended(task_id) for task_id in [ibbot.submit(f"网站 {n}") for n in range(20)]]
    calls, events = len(model.requests), len(ibbot.records())
    assert ibbot.command("rebuild").returncode == 0
    checks = data(ibbot.get("/ibbot/status"))["task_tracker"]["checks_performed"]
    eventually(lambda: data(ibbot.get("/ibbot/status"))["task_tracker"]["checks_performed"] > checks + 2)
    assert [ibbot.task(task["task_id"]) for task in before] == before
    assert (len(model.requests), len(ibbot.records())) == (calls, events)


def test_sigterm_hands_work_over_without_counting_it_as_a_try(serve, database, model):
    model.answers("run", held := Held(), "Done.")
    ibbot = serve(database, model, IBBOT_LEASE="5m")
    run_id = ibbot.execute("a site")
    held.reached.wait(10)
    ibbot.stop()
    assert (ibbot.process.returncode, ibbot.records(run_id)[-1].event.counts_as_try) == (0, False)
    assert ibbot.start().ended(run_id)["status"] == "completed"


def test_a_disk_that_takes_no_more_refuses_commands_and_corrupts_nothing(serve):
    ibbot, statuses = serve(), []
    resource.prlimit(ibbot.process.pid, resource.RLIMIT_FSIZE, (2**20, resource.RLIM_INFINITY))
    while statuses[-3:] != [503] * 3:
        body = {"user_id": "a", "address": f"{len(statuses)} " + "满" * 20_000}
        statuses.append(ibbot.post("/ibbot/preferences/update", body).status_code)
    resource.prlimit(ibbot.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert ibbot.post("/ibbot/preferences/update", {"user_id": "b"}).status_code == 200
    kept = [int(record.event.address.split()[0]) for record in ibbot.records() if record.owner == "a"]
    assert kept == [number for number, status in enumerate(statuses) if status == 200] != []
    assert [ibbot.command(*words).returncode for words in (["verify"], ["rebuild", "--check"])] == [0, 0]

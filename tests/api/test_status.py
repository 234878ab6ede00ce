"""Statistics, and the settings and skills that replies show."""

import time
from collections import Counter
from datetime import datetime

import psutil
import pytest

from domain.aggregate import claim
from domain.moments import shifted
from domain.run import RUN
from handlers.tasks.commands import start_run
from tests.api.helpers import MOMENT, UPDATE, Like, listed, operate, preferences, refusal, register, token_for
from tests.support.model import Raw, call, intent
from tests.support.programs import eventually
from tests.support.server import Ibbot, data


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, shared_model):
    settings = {"TASK_DIR": "work", "USER_PREFS_DIR": "people", "SKILLS_DIR": "mine", "MAX_TASK_HISTORY": 1}
    settings |= {"TASK_CHECK_INTERVAL": "50ms", "TASK_TIMEOUT": "90分钟", "IBBOT_MAX_CONCURRENT_TASKS": 1}
    settings["TZ"] = "CST-8"
    folder = tmp_path_factory.mktemp("tuned")
    (folder / "mine").mkdir()
    (folder / "mine/broken.md").write_text("---\ndescription: Broken\nmetadata:\n  entry: absent.py\n---\nText")
    with Ibbot(folder, None, shared_model, IBBOT_PUBLIC_URL="https://bot.example", **settings) as server:
        yield server


def status_of(server, token=None):
    return data(server.get("/ibbot/status", token))


def growth(before, after):
    return Counter({name: after[name] - count for name, count in before.items() if isinstance(count, int)})


def test_completed_and_failed_include_those_that_used_a_skill(each_server, model, user):
    before, site = status_of(each_server), intent("aiweb-skill.md")
    model.answers("intent", site, site, intent(), Raw(400, "no"))
    model.answers("run", "Done.", Raw(400, "no"), "Done without a skill.")
    model.answers("preference", {"summary": "Likes tea"})
    statuses = [each_server.ended(each_server.submit("x", user))["status"] for _ in range(4)]
    assert statuses == ["skill_completed", "skill_failed", "completed", "failed"]
    each_server.ended(each_server.execute("x", skills=[], user_id=user))

    after = status_of(each_server)
    tasks, runs, cached = (
        growth(before[key], after[key]) for key in ("ibbot_task_stats", "rtagent_task_stats", "cache_stats")
    )
    assert tasks == Counter(total=4, completed=2, failed=2, skill_completed=1, skill_failed=1)
    assert runs == Counter(total=3, completed=2, failed=1, skill_completed=1, skill_failed=1)
    assert cached == Counter(ibbot_tasks=4, rtagent_tasks=3, user_preferences=1)
    assert after["user_count"] == before["user_count"] + 1


def test_status_shows_a_user_or_member_only_their_own_runs_and_no_directories(each_server, model, hold, user):
    model.always("run", hold())
    account = register(each_server)
    theirs = each_server.execute("a private wish", user_id=user)
    own = each_server.execute("长" * 60, user_id=account["user_id"], token=account["access_token"])
    each_server.task_when(own, lambda run: run["status"] == "running")

    [entry] = status_of(each_server, account["access_token"])["rtagent_task_stats"]["active_tasks_list"]
    shown = {"task_id": own, "user_id": account["user_id"], "status": "running", "instruction": "长" * 50 + "..."}
    assert entry == shown | {"start_time": MOMENT, "duration": pytest.approx(0, abs=20)}
    private = (theirs, user, "a private wish", "directories", str(each_server.folder))
    for token in (account["access_token"], token_for(each_server, "member")):
        assert not [text for text in private if text in each_server.get("/ibbot/status", token).text]
    for role in ("service", "auditor"):
        seen = each_server.get("/ibbot/status", token_for(each_server, role)).text
        assert all(text in seen for text in private)


def test_status_shows_the_settings_in_force(tuned):
    status = eventually(lambda: (now := status_of(tuned))["task_tracker"]["checks_performed"] > 3 and now)
    assert (status["mode"], status["model"], status["task_tracker"]["check_interval"]) == ("model", "scripted", 50)
    assert status["directories"] == {
        "tasks": Like(".*/work"),
        "user_prefs": Like(".*/people"),
        "skills": Like(".*/mine"),
    }
    assert status["monitoring"] == {
        "real_time_updates": True,
        "task_check_interval": 50,
        "max_concurrent_tasks": 1,
        "task_timeout": 5400000,
        "task_timeout_formatted": "90分钟",
    }


def test_times_are_utc_whatever_the_servers_zone_and_uptime_is_real(tuned):
    status = eventually(lambda: (now := status_of(tuned))["uptime"] and now)
    assert abs(datetime.fromisoformat(status["task_tracker"]["last_check"]).timestamp() - time.time()) < 20
    assert status["uptime"] <= time.time() - psutil.Process(tuned.process.pid).create_time() + 1


def test_workspaces_and_preference_files_are_in_the_folders_that_are_set(tuned, model, hold, user):
    model.answers("run", call("write_file", path="a.txt", content="a"), held := hold())
    run_id = tuned.execute("x", user_id=user)
    assert held.reached.wait(20)
    assert (tuned.folder / "work" / run_id / "a.txt").read_text() == "a"
    held.release.set()
    tuned.ended(run_id)
    data(tuned.post(UPDATE, {"user_id": user, "address": "北京"}))
    assert eventually((tuned.folder / "people" / f"{user}.md").exists)


def test_max_task_history_keeps_the_latest_entries_of_each_history_and_loses_no_task(tuned, model, user):
    model.always("intent", intent())
    model.answers("preference", {"summary": "Likes tea"}, {"summary": "Likes jazz"})
    for text in ("I like tea", "I like jazz"):
        task = tuned.ended(tuned.submit(text, user))
        assert [entry["phase"] for entry in task["history"]] == ["preference_recording"]
    saved = preferences(tuned, user)
    assert (saved["history"], len(saved["preferences"])) == ([Like(".*Likes jazz")], 2)
    assert listed(tuned, user, task_type="ibbot_task")["total"] == 2


def test_a_run_beyond_the_limit_waits_as_processing(tuned, model, hold, user):
    model.always("run", held := hold())
    runs = [tuned.execute("x", user_id=user) for _ in range(2)]
    assert held.reached.wait(20)
    stats = status_of(tuned)["rtagent_task_stats"]
    assert (stats["running"], stats["processing"], stats["active_tasks"]) == (1, 1, 2)
    assert [task["status"] for task in listed(tuned, user, status="processing")["tasks"]] == ["processing", "running"]
    held.release.set()
    assert [tuned.ended(run)["status"] for run in runs] == ["completed"] * 2


def test_file_links_start_with_the_public_url(tuned, model, user):
    model.answers("run", call("write_file", path="a.txt", content="a"), "Done.")
    [file] = tuned.ended(tuned.execute("x", user_id=user))["result"]["files"]
    assert file["url"].startswith("https://bot.example/files/")


def test_skills_are_listed_as_usable_or_with_their_problem(tuned):
    assert data(tuned.get("/ibbot/skills"))["skills"] == [
        {"name": "aiweb-skill.md", "description": Like(".*网站.*"), "usable": True, "problem": None},
        {"name": "broken.md", "description": "Broken", "usable": False, "problem": Like(".*absent.py.*")},
        {"name": "mail-skill.md", "description": Like(".*邮件.*"), "usable": True, "problem": None},
    ]
    body = {"user_id": "u", "instruction": "x", "skills": ["broken.md"]}
    assert refusal(tuned.post("/rtagent/task/execute", body)) == (400, "unusable_skill")


def test_a_run_is_long_running_after_thirty_minutes(serve, model, hold):
    def begin(tx, minutes_ago):
        tx.now = shifted(tx.now, -60 * minutes_ago)
        details = {"request": "x", "instruction": "x", "skills": (), "s_id": None, "outward": False}
        run = start_run(tx, tx.new_id("rtagent"), "user456", **details)
        return tx.append(run, claim(run, RUN, "a node that has stopped", tx.now)).id

    model.always("run", hold())
    server = serve(None, model)
    long, _ = (operate(server, begin, minutes) for minutes in (30, 29))
    stats = status_of(server)["rtagent_task_stats"]
    timed = {"duration": pytest.approx(1810, abs=10), "duration_formatted": Like("30分钟.*")}
    assert stats["long_running_tasks_list"] == [{"task_id": long, "user_id": "user456"} | timed]
    assert (stats["long_running_tasks"], stats["active_tasks"]) == (1, 2)
    oldest = listed(server, "user456")["tasks"][-1]
    assert [oldest["execution_duration"], oldest["execution_duration_formatted"]] == list(timed.values())

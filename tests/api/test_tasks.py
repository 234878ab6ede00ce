"""Lists, cancelling, running a skill directly, and preferences."""

import pytest

from tests.api.helpers import RUN_ID, UPDATE, Like, fresh, listed, preferences, refusal
from tests.support.model import Raw, call, intent
from tests.support.programs import eventually, require
from tests.support.server import data

CANCEL = "/ibbot/task/cancel"
ENDS = ("completed", "failed")


@pytest.fixture
def runs(each_server, model, hold, user):
    """One run in each of four statuses, oldest first. The first two share a session."""
    model.answers("run", "Done.", Raw(400, "no"), to_cancel := hold(), to_leave := hold())
    made = {status: each_server.ended(each_server.execute("x", user_id=user, s_id="a"))["task_id"] for status in ENDS}
    for status, held in (("cancelled", to_cancel), ("running", to_leave)):
        made[status] = each_server.execute("x", user_id=user, s_id="b")
        assert held.reached.wait(20)
    data(each_server.post(CANCEL, {"task_id": made["cancelled"]}))
    return made


def ids(page):
    return [task["task_id"] for task in page["tasks"]]


def test_a_list_is_newest_first_and_total_counts_every_page(each_server, runs, user):
    newest_first = list(runs.values())[::-1]
    whole, middle = listed(each_server, user), listed(each_server, user, limit=2, offset=1)
    assert (ids(whole), whole["limit"], whole["offset"]) == (newest_first, 20, 0)
    assert (ids(middle), middle["total"]) == (newest_first[1:3], 4)
    assert ids(listed(each_server, user, offset=4)) == []
    assert [task["real_time_info"]["is_active"] for task in whole["tasks"]] == [True, False, False, False]
    for task in whole["tasks"]:
        live = task["real_time_info"]
        assert (live["can_monitor"], live["last_updated"]) == (live["is_active"], task["updated_at"])
        assert data(each_server.get(live["monitor_url"]))["status"] == task["status"]


def test_a_page_is_twenty_tasks_unless_a_limit_is_given(server, user):
    made = [server.execute("x", [], user) for _ in range(21)]
    page = listed(server, user)
    assert (ids(page), page["total"]) == (made[:0:-1], 21)


def test_a_blank_parameter_counts_as_left_out(server):
    user = "dXNlcg=="
    made = server.execute("x", [], user)
    page = data(server.get(f"/ibbot/tasks?limit=&offset=&user_id={user}&task_type=&status="))
    assert (ids(page), page["limit"]) == ([made], 20)


def test_a_run_in_a_tool_is_listed_and_counted_as_executing_with_its_progress(each_server, model, user):
    require("bwrap")
    model.answers("run", call("report_progress", percent=50), call("run_command", command="sleep 30"))
    run_id = each_server.execute("x", user_id=user)
    eventually(lambda: len(model.asked("run")) == 2)  # reporting progress is a tool too
    each_server.task_when(run_id, lambda run: run["status"] == "executing")
    for status in ("executing", "processing"):
        [task] = listed(each_server, user, status=status)["tasks"]
        assert (task["status"], task["progress"], task["updated_at"] > task["created_at"]) == ("executing", 50, True)
    stats = data(each_server.get("/ibbot/status"))["rtagent_task_stats"]
    assert (stats["executing"], stats["running"], stats["active_tasks"]) == (1, 0, 1)


def test_processing_finds_every_active_task_and_other_filters_are_exact(each_server, runs, user):
    found = {status: [task_id] for status, task_id in runs.items()} | {"processing": [runs["running"]]}
    for status, expected in (found | {"executing": [], "skill_completed": []}).items():
        page = listed(each_server, user, status=status)
        assert (ids(page), page["total"]) == (expected, len(expected)), status
    assert refusal(each_server.get("/ibbot/tasks", user_id=user, status="done")) == (400, "invalid_request")


def test_the_summary_follows_the_session_but_not_the_status_filter(each_server, runs, user):
    everything = {"total_tasks": 4, "active_tasks": 1, "completed_tasks": 1, "failed_tasks": 1}
    assert listed(each_server, user, status="failed")["summary"] == everything
    assert listed(each_server, user, s_id="", status="")["summary"] == everything
    page = listed(each_server, user, s_id="a", status="failed")
    assert (ids(page), page["total"]) == ([runs["failed"]], 1)
    assert page["summary"] == everything | {"total_tasks": 2, "active_tasks": 0}
    assert listed(each_server, fresh("stranger"), s_id="a")["summary"] == dict.fromkeys(everything, 0)


def test_task_type_lists_the_requests_instead_of_the_runs(each_server, model, user):
    model.answers("intent", intent("aiweb-skill.md"))
    model.answers("run", "Done.")
    task = each_server.ended(each_server.submit("做个网站", user))
    assert ids(listed(each_server, user)) == [task["rtagent_task_id"]]
    page = listed(each_server, user, task_type="ibbot_task", status="skill_completed")
    assert [(t["task_id"], t["task_type"], t["instruction"]) for t in page["tasks"]] == [
        (task["task_id"], "ibbot_task", "做个网站")
    ]
    assert page["summary"]["completed_tasks"] == 1
    assert listed(each_server, user, task_type="ibbot_task", status="completed")["total"] == 0


@pytest.mark.parametrize("named", ["task_id", "rtagent_task_id"])
def test_cancelling_either_task_cancels_both_and_can_be_repeated(each_server, model, hold, user, named):
    model.answers("intent", intent("aiweb-skill.md"))
    model.answers("run", held := hold())
    task_id = each_server.submit("做个网站", user)
    assert held.reached.wait(20)
    target = {"task_id": each_server.task(task_id)[named]}
    assert refusal(each_server.post(CANCEL, target | {"user_id": "another"})) == (403, "task_forbidden")
    first = data(each_server.post(CANCEL, target))
    held.release.set()
    task = each_server.task(task_id)
    assert (task["status"], task["rtagent_status"], task["reply"]) == ("cancelled", "cancelled", "任务已取消")
    assert data(each_server.post(CANCEL, target)) == first


def test_a_task_cancelled_during_analysis_has_no_run(each_server, model, hold, user):
    model.answers("intent", held := hold(intent("aiweb-skill.md")))
    task_id = each_server.submit("做个网站", user)
    assert held.reached.wait(20)
    data(each_server.post(CANCEL, {"task_id": task_id}))
    task = each_server.task(task_id)
    assert (task["status"], task["rtagent_task_id"]) == ("cancelled", None)


def test_a_task_that_ended_otherwise_cannot_be_cancelled(each_server, runs):
    for status in ENDS:
        assert refusal(each_server.post(CANCEL, {"task_id": runs[status]})) == (409, "task_ended")
        assert each_server.task(runs[status])["status"] == status


def test_a_stream_of_another_kind_is_not_a_task(server):
    account = server.records()[0].stream
    assert refusal(server.get("/ibbot/task", task_id=account)) == (404, "task_not_found")
    assert refusal(server.post(CANCEL, {"task_id": account})) == (404, "task_not_found")


def test_execute_runs_the_named_skills_with_no_analysis(each_server, model, user):
    model.answers("run", call("read_file", path="absent.txt"), "Sent.")
    body = {"user_id": user, "instruction": "写信", "skills": ["mail-skill.md", "aiweb-skill.md"], "s_id": "s"}
    accepted = data(each_server.post("/rtagent/task/execute", body))
    assert accepted == {"task_id": RUN_ID, "status": "processing", "check_status_url": Like(f".*={RUN_ID.pattern}")}
    run = each_server.ended(accepted["task_id"])
    assert (run["status"], run["progress"], run["skill"]) == ("completed", 100, "mail-skill.md")
    assert run["result"] == {"text": "Sent.", "files": [], "warnings": [Like("read_file .*absent.txt.*")]}
    assert (run["usage"]["total_tokens"], model.asked("intent")) == (220, [])


@pytest.mark.parametrize("skill", ["absent.md", "kanban-handler"])
def test_execute_refuses_a_skill_that_is_not_on_offer(server, user, skill):
    response = server.post("/rtagent/task/execute", {"user_id": user, "instruction": "x", "skills": [skill]})
    assert refusal(response) == (400, "unknown_skill")
    assert listed(server, user)["total"] == 0


def test_what_is_for_agents_is_not_offered_to_a_request(scripted_server, model, user):
    model.answers("intent", intent("kanban-handler", "aiweb-skill.md"))
    model.answers("run", call("create_card", title="x"), "Done.")
    task = scripted_server.ended(scripted_server.submit("做个网站", user))
    assert (task["skill_names"], "kanban-handler" in model.asked("intent")[0].text) == (["aiweb-skill.md"], False)
    assert [tool for tool in model.asked("run")[0].tools if "card" in tool] == []
    assert task["result"]["warnings"] == [Like("create_card .*only agents.*")]


def test_a_run_records_the_preferences_and_the_earlier_turns_that_it_was_given(scripted_server, model, user):
    model.always("intent", intent("aiweb-skill.md", user_preferences_identified=["喜欢蓝色"]))
    model.always("run", "Done.")
    first, second = (scripted_server.ended(scripted_server.submit("做个网站", user, s_id="s")) for _ in range(2))
    [brief] = scripted_server.get("/api/audit/events", stream=second["rtagent_task_id"], type="run.briefed").json()
    assert {"position", "stream", "version", "type", "at", "actor", "correlation_id", "causation", "hash"} < set(brief)
    assert (brief["data"]["earlier"], "喜欢蓝色" in str(brief["data"]["profile"])) == ([first["task_id"]], True)


def test_a_request_that_no_skill_covers_is_recorded_and_the_reply_says_so(each_server, model, user):
    model.answers("intent", intent("flights.md", user_intent="订机票"))
    task = each_server.ended(each_server.submit("帮我订机票", user))
    assert (task["status"], task["skill_names"], task["reply"]) == ("completed", [], Like(".*没有执行.*订机票"))
    assert (task["rtagent_task_id"], "没有能处理这个请求的技能" in task["reply"]) == (None, True)
    [noted] = preferences(each_server, user)["preferences"]
    assert (noted["category"], noted["details"]) == ("request", "帮我订机票")


def test_an_unknown_user_has_empty_preferences(each_server, user):
    unset = dict.fromkeys(["email", "address", "created_at", "updated_at"])
    assert preferences(each_server, user) == {"user_id": user, "preferences": [], "history": [], "metadata": {}} | unset


def test_metadata_merges_by_key_and_null_deletes(each_server, user):
    data(each_server.post(UPDATE, {"user_id": user, "email": "a@b.cn", "metadata": {"a": {"x": 1}, "b": 2, "c": 3}}))
    data(each_server.post(UPDATE, {"user_id": user, "email": None, "metadata": {"a": {"y": 2}, "b": None, "d": 0}}))
    saved = preferences(each_server, user)
    assert (saved["email"], saved["metadata"]) == (None, {"a": {"y": 2}, "c": 3, "d": 0})


def test_an_update_with_a_bad_email_changes_nothing(server, user):
    response = server.post(UPDATE, {"user_id": user, "email": "a@b.cn, c@d.cn", "address": "北京"})
    assert refusal(response) == (400, "invalid_email")
    assert preferences(server, user)["address"] is None

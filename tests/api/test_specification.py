"""The examples of the iBBot specification, field by field. Fields that ibbot adds are named too."""

import platform
import sys
from unittest.mock import ANY

import pytest

from store import clock
from tests.api.helpers import MOMENT, RUN_ID, TASK_ID, UPDATE, Like, preferences, refusal
from tests.support.model import Raw, intent
from tests.support.programs import eventually
from tests.support.server import data

SITE = "帮我创建一个网站"
SKILLS = ["aiweb-skill.md", "mail-skill.md"]


@pytest.fixture
def in_flight(each_server, model, hold, user):
    """The example's iBBot task, while its run waits for the model."""
    model.answers("intent", intent("aiweb-skill.md", dependencies_identified=["mail-skill.md"]))
    model.answers("run", held := hold())
    task_id = each_server.submit(SITE, user, s_id="session_abc")
    assert held.reached.wait(20)
    return each_server.task(task_id)


def test_process_accepts_the_example_and_says_where_to_look(server):
    reply = server.post("/ibbot/process", {"user_id": "user123", "input": SITE, "s_id": "session_abc"}).json()
    task_id = reply["data"]["ibbot_task_id"]
    assert reply == {
        "ret": True,
        "msg": "请求已接收，正在处理",
        "data": {
            "ibbot_task_id": TASK_ID,
            "status": "processing",
            "check_status_url": f"/ibbot/task?task_id={task_id}",
        },
    }
    assert data(server.get(reply["data"]["check_status_url"]))["input"] == SITE
    page = server.ended(task_id)["result"]["files"][0]
    assert "<html" in server.get(page["url"], token="").text


def test_the_task_list_has_the_specified_fields(each_server, in_flight, user):
    run_id = in_flight["rtagent_task_id"]
    reply = each_server.get(f"/ibbot/tasks?user_id={user}&limit=10&offset=0").json()
    seconds = reply["data"]["tasks"][0]["execution_duration"]
    task = {
        "task_id": run_id,
        "user_id": user,
        "s_id": "session_abc",
        "instruction": SITE,
        "status": "running",
        "created_at": MOMENT,
        "updated_at": MOMENT,
        "task_type": "rtagent_task",
        "real_time_info": {
            "is_active": True,
            "last_updated": MOMENT,
            "can_monitor": True,
            "monitor_url": f"/ibbot/task?task_id={run_id}",
        },
        "progress": 0,
        "execution_duration": seconds,
        "execution_duration_formatted": f"{seconds:d}秒",
    }
    summary = {"total_tasks": 1, "active_tasks": 1, "completed_tasks": 0, "failed_tasks": 0}
    assert reply == {"ret": True, "data": {"tasks": [task], "total": 1, "limit": 10, "offset": 0, "summary": summary}}


def test_an_rtagent_task_has_the_specified_fields(each_server, in_flight, user):
    asked = {"task_id": in_flight["rtagent_task_id"], "user_id": user, "s_id": "session_abc"}
    assert data(each_server.get("/ibbot/task", **asked)) == {
        "task_type": "rtagent_task",
        "task_id": RUN_ID,
        "user_id": user,
        "s_id": "session_abc",
        "instruction": SITE,
        "status": "running",
        "skill": "aiweb-skill.md",
        "skills": SKILLS,
        "created_at": MOMENT,
        "start_time": MOMENT,
        "updated_at": MOMENT,
        "progress": 0,
        "result": None,
        "error": None,
        "progress_note": "",
        "question": None,
        "warnings": [],
        "usage": ANY,
    }


def test_an_ibbot_task_has_the_specified_fields(in_flight, user):
    phases = ("intent_analysis", "task_execution")
    assert in_flight == {
        "task_type": "ibbot_task",
        "task_id": TASK_ID,
        "user_id": user,
        "s_id": "session_abc",
        "input": SITE,
        "status": "executing_skill",
        "phase": "task_execution",
        "skill_names": ["aiweb-skill.md"],
        "rtagent_task_id": RUN_ID,
        "rtagent_status": "running",
        "created_at": MOMENT,
        "updated_at": MOMENT,
        "history": [{"timestamp": MOMENT, "phase": phase, "response": ANY} for phase in phases],
        "reply": None,
        "result": None,
        "error": None,
        "progress": 0,
        "progress_note": "",
        "question": None,
        "warnings": [],
        "usage": ANY,
    }


def test_analysis_and_execution_leave_the_specified_history_entries(each_server, model, user):
    data(each_server.post(UPDATE, {"user_id": user, "email": "user@example.com", "address": "北京市朝阳区"}))
    answer = {
        "phase": "intent_analysis",
        "is_skill_task": True,
        "skill_names": ["aiweb-skill.md"],
        "user_intent": "解析后的用户意图描述",
        "user_preferences_identified": ["偏好1", "偏好2"],
        "special_requirements_identified": ["特殊要求1", "特殊要求2"],
        "dependencies_identified": ["mail-skill.md"],
        "required_parameters": {"user_id": "用户ID", "s_id": "会话ID", "email": "用户邮箱", "other_params": "其他参数"},
        "execution_plan": "执行计划描述",
        "next_action": "execute_task",
    }
    model.answers("intent", answer)
    model.answers("run", "做好了")
    task = each_server.ended(each_server.submit(SITE, user, s_id="abc"))
    analysis, execution = (entry["response"] for entry in task["history"])

    known = {"user_id": user, "s_id": "abc", "email": "user@example.com", "address": "北京市朝阳区"}
    parameters = known | {"other_params": "其他参数"}
    assert analysis == answer | {"required_parameters": parameters, "revises_earlier_result": False}
    profile = "邮箱: user@example.com; 地址: 北京市朝阳区; 偏好1; 偏好2"
    instruction = f"{SITE}[要求: 特殊要求1][要求: 特殊要求2] [用户偏好信息:{profile}]"
    assert execution == {
        "phase": "task_execution",
        "task_id": task["rtagent_task_id"],
        "skills_to_use": SKILLS,
        "api_endpoint": "/rtagent/task/execute",
        "parameters": {"user_id": user, "instruction": instruction, "skills": SKILLS, "s_id": "abc"},
        "estimated_time": Like(".+"),
        "next_action": "monitor_task",
    }
    assert (task["status"], task["rtagent_status"], task["reply"]) == ("skill_completed", "completed", "做好了")


def test_a_liking_leaves_the_specified_history_entry_and_preference(each_server, model, hold, user):
    said, metadata = "我喜欢蓝色系的网站设计", {"language": "zh-CN", "timezone": "Asia/Shanghai"}
    details = {"user_id": user, "email": "user@example.com", "address": "北京市朝阳区", "metadata": metadata}
    data(each_server.post(UPDATE, details))
    noted = {"phase": "preference_recording", "summary": "喜欢蓝色主题", "category": "design"}
    model.answers("intent", analysis := hold(intent()))
    model.answers("preference", recording := hold(noted | {"timestamp": "记录时间", "relevance_score": "85"}))
    task_id = each_server.submit(said, user)
    steps = [(analysis, "analyzing", "intent_analysis"), (recording, "recording_preference", "preference_recording")]
    for held, status, phase in steps:
        assert held.reached.wait(20)
        task = each_server.task(task_id)
        assert (task["status"], task["phase"]) == (status, phase)
        assert data(each_server.get("/ibbot/status"))["ibbot_task_stats"][status] == 1
        held.release.set()

    task = each_server.ended(task_id)
    assert (task["status"], task["phase"], task["rtagent_task_id"]) == ("completed", "preference_recording", None)
    response = noted | {"timestamp": MOMENT, "relevance_score": 85, "next_action": "acknowledge_user"}
    assert task["history"][1:] == [{"timestamp": MOMENT, "phase": "preference_recording", "response": response}]
    assert preferences(each_server, user) == details | {
        "preferences": [{"summary": "喜欢蓝色主题", "category": "design", "details": said, "timestamp": MOMENT}],
        "history": [Like(f"{MOMENT.pattern}: 喜欢蓝色主题")],
        "created_at": MOMENT,
        "updated_at": MOMENT,
    }


def test_cancel_answers_as_specified_and_is_counted(each_server, in_flight):
    def counts():
        status = data(each_server.get("/ibbot/status"))
        tasks, runs = status["ibbot_task_stats"], status["rtagent_task_stats"]
        return tasks["executing_skill"], tasks["cancelled"], runs["cancelled"]

    run_id, (executing, tasks, runs) = in_flight["rtagent_task_id"], counts()
    assert each_server.post("/ibbot/task/cancel", {"task_id": run_id}).json() == {
        "ret": True,
        "msg": "任务已取消",
        "data": {"task_id": run_id, "status": "cancelled", "cancelled_at": MOMENT},
    }
    assert (executing, counts()) == (1, (0, tasks + 1, runs + 1))


def test_an_update_answers_as_specified_and_keeps_what_it_leaves_out(each_server, user):
    data(each_server.post(UPDATE, {"user_id": user, "email": "user@example.com", "address": "北京市朝阳区"}))
    first, metadata = preferences(each_server, user), {"language": "en-US", "preferred_theme": "dark"}
    eventually(lambda: clock.now() > first["updated_at"])
    assert each_server.post(
        UPDATE, {"user_id": user, "email": "newemail@example.com", "metadata": metadata}
    ).json() == {
        "ret": True,
        "msg": "用户偏好已更新",
        "data": {"user_id": user, "email": "newemail@example.com", "address": "北京市朝阳区", "updated_at": MOMENT},
    }
    saved = preferences(each_server, user)
    assert (saved["metadata"], saved["created_at"]) == (metadata, first["created_at"])
    assert saved["updated_at"] > first["updated_at"]


def test_status_shows_every_specified_field_and_default(serve):
    server = serve()
    status = eventually(lambda: (now := data(server.get("/ibbot/status")))["task_tracker"]["last_check"] and now)
    memory, folder = status["performance"], server.folder.resolve()
    ended = ["total", "completed", "failed", "cancelled", "skill_completed", "skill_failed"]
    of_runs = [*ended, "processing", "executing", "running", "other", "active_tasks", "long_running_tasks"]
    assert status == {
        "system": "iBBot 智能代理系统",
        "version": "1.0.0",
        "nodes": 1,
        "mode": "rules",
        "model": None,
        "uptime": ANY,
        "uptime_formatted": f"{status['uptime']:d}秒",
        "performance": {
            "memory_usage_mb": ANY,
            "memory_total_mb": ANY,
            "memory_usage_percent": pytest.approx(100 * memory["memory_usage_mb"] / memory["memory_total_mb"], abs=0.2),
            "platform": sys.platform,
            "node_version": None,
            "python_version": platform.python_version(),
        },
        "task_tracker": {"running": True, "last_check": MOMENT, "check_interval": 2000, "checks_performed": ANY},
        "rtagent_task_stats": dict.fromkeys(of_runs, 0) | {"active_tasks_list": [], "long_running_tasks_list": []},
        "ibbot_task_stats": dict.fromkeys([*ended, "analyzing", "executing_skill", "recording_preference"], 0),
        "user_count": 0,
        "skill_count": 2,
        "cache_stats": {"rtagent_tasks": 0, "ibbot_tasks": 0, "user_preferences": 0, "skill_docs": 3},
        "directories": {name: str(folder / name) for name in ("tasks", "user_prefs", "skills")},
        "monitoring": {
            "real_time_updates": True,
            "task_check_interval": 2000,
            "max_concurrent_tasks": 100,
            "task_timeout": 18000000,
            "task_timeout_formatted": "300分钟",
        },
    }
    assert 10 < memory["memory_usage_mb"] < memory["memory_total_mb"]
    assert status["task_tracker"]["checks_performed"] >= 1


def test_errors_use_the_specified_words(server, user):
    task_id = server.submit("你好", user)
    for response, expected, words in [
        (server.post("/ibbot/process", {"user_id": user}), (400, "missing_input"), "用户ID和输入内容不能为空"),
        (server.post("/ibbot/process", {"input": SITE}), (400, "missing_input"), "用户ID和输入内容不能为空"),
        (server.get("/ibbot/task"), (400, "missing_task_id"), Like(".+")),
        (server.get("/ibbot/task", task_id="ibbot_1700000000000_abc123"), (404, "task_not_found"), "任务不存在"),
        (server.post("/ibbot/task/cancel", {"task_id": "rtagent_1_x"}), (404, "task_not_found"), "任务不存在"),
        (server.get("/ibbot/task", task_id=task_id, user_id="user456"), (403, "task_forbidden"), "无权访问此任务"),
    ]:
        assert (refusal(response), response.json()["msg"]) == (expected, words)


def test_a_system_error_uses_the_specified_words(server, user):
    link = server.ended(server.execute(SITE, user_id=user))["result"]["files"][0]["url"]
    with server.storage() as storage:
        storage.db.query("ALTER TABLE task_files RENAME TO mislaid")
        try:
            response = server.get(link)
        finally:
            storage.db.query("ALTER TABLE mislaid RENAME TO task_files")
    assert (refusal(response), response.json()["msg"]) == ((500, "internal_error"), Like("处理失败: .+"))


def test_a_task_that_fails_says_so_in_the_specified_words(each_server, model, user):
    model.always("intent", Raw(400, "no such model"))
    task = each_server.ended(each_server.submit(SITE, user))
    assert (task["status"], task["reply"]) == ("failed", f"处理失败: {task['error']}")

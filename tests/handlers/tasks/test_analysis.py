import json
import threading

import pytest

from tests.support.model import Held, Raw, call, intent
from tests.support.programs import free_port
from tests.support.server import data


@pytest.fixture(autouse=True)
def runs_end_at_once(model):
    model.always("run", "Done.")


def run_of(ibbot, task_id):
    return ibbot.task(ibbot.ended(task_id)["rtagent_task_id"])


def preferences(ibbot, user):
    return data(ibbot.get("/ibbot/preferences", user_id=user))


def test_requirements_and_preferences_are_carried_into_the_instruction(ibbot, model, user):
    ibbot.post("/ibbot/preferences/update", {"user_id": user, "email": "me@example.com"})
    found = {"special_requirements_identified": ["要快", "单页"], "user_preferences_identified": ["喜欢蓝色"]}
    model.answers("intent", intent("aiweb-skill.md", **found))
    run = run_of(ibbot, ibbot.submit("建个网站，我喜欢蓝色", user))
    assert (
        run["instruction"]
        == "建个网站，我喜欢蓝色[要求: 要快][要求: 单页] [用户偏好信息:邮箱: me@example.com; 喜欢蓝色]"
    )
    assert model.asked("run")[0].messages[-1] == {"role": "user", "content": run["instruction"]}
    assert [request.purpose for request in model.requests] == ["intent", "run"]


def test_named_skills_are_checked_and_their_dependencies_added(ibbot, model, user, add_skill):
    add_skill(ibbot, "report.md", "---\ndescription: Reports\nmetadata:\n  requires: [chart.md]\n---\nWrite a report.")
    add_skill(ibbot, "chart.md", "---\ndescription: Charts\n---\nDraw a chart.")
    model.answers("intent", intent("Report", "made-up.md", dependencies_identified=["mail-skill.md", "none.md"]))
    assert run_of(ibbot, ibbot.submit("写周报", user))["skills"] == ["report.md", "mail-skill.md", "chart.md"]
    assert "Draw a chart." in model.asked("run")[0].text
    assert "Draw a chart." not in model.asked("intent")[0].text


def test_who_the_user_is_never_comes_from_the_model(ibbot, model, user):
    claims = {"user_id": "boss", "s_id": "other", "email": "boss@example.com", "address": "上海"}
    model.answers("intent", intent("mail-skill.md", required_parameters=claims))
    run = run_of(ibbot, ibbot.submit("给 boss@example.com 发邮件", user, s_id="mine"))
    assert (run["user_id"], run["s_id"]) == (user, "mine")
    assert (preferences(ibbot, user)["email"], preferences(ibbot, user)["address"]) == (None, None)


def test_an_email_that_the_user_typed_as_their_own_is_stored(ibbot, model, user):
    model.answers("intent", intent())
    model.answers("preference", {"summary": "提供了邮箱", "category": "profile", "relevance_score": "90"})
    task = ibbot.ended(ibbot.submit("我的邮箱是me@example.com", user))
    assert task["history"][-1]["response"]["relevance_score"] == 90
    assert preferences(ibbot, user)["email"] == "me@example.com"


def test_a_preference_that_the_model_echoes_keeps_the_words_that_the_user_said(ibbot, model, user):
    model.always("intent", intent("aiweb-skill.md", user_preferences_identified=["喜欢蓝色"]))
    for text in ("建个网站，我喜欢蓝色", "再建一个博客"):
        ibbot.ended(ibbot.submit(text, user))
    assert [p["details"] for p in preferences(ibbot, user)["preferences"]] == ["建个网站，我喜欢蓝色"]


def test_earlier_turns_are_context_only_for_the_same_user_and_session(ibbot, model, user):
    model.always("intent", intent("aiweb-skill.md"))
    for text, who, s_id in [
        ("甲的面包店", user, "a"),
        ("别的会话", user, "b"),
        ("别人的", "other", "a"),
        ("改绿", user, "a"),
    ]:
        ibbot.ended(ibbot.submit(text, who, s_id=s_id))
    for told in (model.asked("intent")[-1].text, model.asked("run")[-1].text):
        assert ("甲的面包店" in told, "别的会话" in told, "别人的" in told) == (True, False, False)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("I like turtles.", "no JSON object"),
        ('{"weather": "fine"}', "is_skill_task"),
        (json.dumps({"is_skill_task": True, "skill_names": 7}), "skill_names"),
        (Raw(200, "<html>Log in to the Wi-Fi</html>"), "Log in to the Wi-Fi"),
        (Raw(200, '{"error": {"message": "no credit"}}'), "no credit"),
        (Raw(401, '{"error": {"message": "Incorrect API key"}}'), "401: Incorrect API key"),
    ],
)
def test_a_model_that_talks_nonsense_fails_the_task_with_the_reason(ibbot, model, user, answer, reason):
    model.always("intent", answer)
    task = ibbot.ended(ibbot.submit("build a site", user))
    assert task["status"] == "failed"
    assert reason in task["error"]
    assert task["reply"] == f"Failed: {task['error']}"


def test_a_model_that_is_down_fails_the_task_and_the_rules_do_not_step_in(serve):
    ibbot = serve(IBBOT_MODEL="any", OPENAI_BASE_URL=f"http://127.0.0.1:{free_port()}/v1")
    task = ibbot.ended(ibbot.submit("帮我创建一个网站"))
    assert (task["status"], task["reply"]) == ("failed", "处理失败: 无法连接模型，请检查 OPENAI_BASE_URL")


def test_a_revision_waits_for_an_earlier_request_that_is_still_being_analysed(ibbot, model, user):
    model.answers(
        "intent", held := Held(intent("aiweb-skill.md")), intent("aiweb-skill.md", revises_earlier_result=True)
    )
    model.answers("run", call("write_file", path="index.html", content="面包"))
    ibbot.submit("建个面包店网站", user, s_id="s")
    held.reached.wait(10)
    revision = ibbot.submit("再活泼些吧", user, s_id="s")
    threading.Timer(0.3, held.release.set).start()
    assert [file["name"] for file in ibbot.ended(revision)["result"]["files"]] == ["index.html"]
    assert "再活泼些吧" not in model.asked("run")[0].text

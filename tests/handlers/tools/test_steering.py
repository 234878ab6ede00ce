import pytest

from tests.support.model import Held, call, in_turn, intent
from tests.support.server import Ibbot, data


def asking(ibbot, task_id):
    return ibbot.task_when(task_id, lambda task: task["question"])


def answer(ibbot, task_id, text, **more):
    return ibbot.post("/ibbot/task/answer", {"task_id": task_id, "answer": text, **more})


def test_a_run_that_asks_holds_no_place_and_goes_on_after_a_restart(serve, database, model, mailbox, world_settings):
    ibbot = serve(database, model, IBBOT_MAX_CONCURRENT_TASKS=1, **world_settings)
    model.answers("intent", intent("mail-skill.md"))
    sending = call("send_mail", to="wang@example.com", subject="s", body="b")
    model.answers("run", call("ask_user", question="发给谁？"), "Another run's answer.", sending, "已发送")
    task_id = ibbot.submit("发个邮件")
    task = asking(ibbot, task_id)
    assert (task["question"], task["rtagent_status"]) == ("发给谁？", "running")
    assert ibbot.ended(ibbot.execute("another"))["status"] == "completed"
    ibbot.kill()
    ibbot.start()
    assert answer(ibbot, task_id, "x", user_id="someone-else").status_code == 403
    assert data(answer(ibbot, task_id, "给wang@example.com吧"))["status"] == "running"
    assert (ibbot.ended(task_id)["question"], mailbox.recipients) == (None, [["wang@example.com"]])
    assert model.asked("run")[-1].tool_results[0] == "给wang@example.com吧"


def test_cancelling_a_run_that_waits_refuses_a_late_answer_and_frees_the_session(ibbot, model, user):
    model.answers("run", call("ask_user", question="Which?"), "Done.")
    run_id = ibbot.execute("one", user_id=user, s_id="s")
    asking(ibbot, run_id)
    ibbot.post("/ibbot/task/cancel", {"task_id": run_id})
    assert (answer(ibbot, run_id, "That one").status_code, ibbot.task(run_id)["question"]) == (409, None)
    assert ibbot.ended(ibbot.execute("two", user_id=user, s_id="s"))["status"] == "completed"


def test_a_question_takes_one_answer(ibbot, model):
    model.answers("run", call("ask_user", question="Which?"), held := Held())
    asking(ibbot, run_id := ibbot.execute("go"))
    assert [answer(ibbot, run_id, text).json().get("code") for text in (" ", "A", "B")] == [
        "missing_answer",
        None,
        "no_question",
    ]
    held.release.set()
    ibbot.ended(run_id)


def test_a_question_that_nobody_answers_times_out(serve, model):
    model.answers("run", call("ask_user", question="Which?"))
    ibbot = serve(None, model, TASK_TIMEOUT="1s", TASK_CHECK_INTERVAL="100ms")
    assert "timed out" in ibbot.ended(ibbot.execute("go"))["error"]


def test_progress_shows_on_the_task_and_fail_ends_it(ibbot, model):
    model.answers("intent", intent("aiweb-skill.md"))
    model.answers(
        "run", call("report_progress", percent=50, note="写好一半"), held := Held(call("fail", reason="没有素材"))
    )
    task_id = ibbot.submit("建个网站")
    held.reached.wait(10)
    assert (ibbot.task(task_id)["progress"], ibbot.task(task_id)["progress_note"]) == (50, "写好一半")
    held.release.set()
    task = ibbot.ended(task_id)
    assert (task["status"], task["error"], task["usage"]["total_tokens"]) == ("skill_failed", "没有素材", 330)


class TestSessionSearch:
    @pytest.fixture(scope="class")
    @staticmethod
    def ibbot(tmp_path_factory, new_database, module_model):
        with Ibbot(tmp_path_factory.mktemp("search"), new_database(), module_model) as server:
            yield server

    def test_it_finds_two_character_words_in_the_users_own_tasks(self, ibbot, model, perform, user):
        model.answers("intent", intent("aiweb-skill.md"))
        model.answers("run", "已经上线", "Done.", "Done.")
        wanted = ibbot.ended(ibbot.submit("周五部署nginx服务", user))["task_id"]
        ibbot.ended(ibbot.execute("别人部署nginx", user_id="someone-else"))
        ibbot.ended(ibbot.execute("内部的署名", user_id=user))
        queries = [
            "部署",
            "nginx",
            "部署 nginx",
            "ＮＧＩＮＸ",
            "上线",
            "务",
            "周五部署nginx的事",
            '部署" OR *',
            "北京",
            "'",
        ]
        run, told = perform(*(call("session_search", query=query) for query in queries), user_id=user)
        assert [text.count("Asked:") for text in told] == [1] * 8 + [0, 0]
        assert all("周五部署nginx服务" in text and "已经上线" in text for text in told[:8])
        journal = [
            record.event for record in ibbot.records(run["task_id"]) if record.event.topic() == "run.tool_finished"
        ]
        assert (journal[0].found, "nginx" in journal[0].output) == ((wanted,), False)

    def test_it_finds_the_same_after_a_rebuild(self, ibbot, model, user):
        model.always("run", in_turn(call("session_search", query="北京"), "Done."))
        ibbot.ended(ibbot.execute("我住在北京朝阳", user_id=user))
        assert ibbot.command("rebuild", "search").returncode == 0
        ibbot.ended(ibbot.execute("找找", user_id=user))
        assert "我住在北京朝阳" in model.asked("run")[-1].tool_results[0]
        assert ibbot.command("rebuild", "--check").returncode == 0

import re
import signal
import subprocess
import time

import pytest

from tests.support.model import Held, Raw, call, intent
from tests.support.server import IBBOT, Ibbot, data


@pytest.fixture(scope="module")
def with_model(tmp_path_factory, module_model):
    with Ibbot(tmp_path_factory.mktemp("with_model"), model=module_model) as server:
        yield server


def latest_task(ibbot, user_id):
    return data(ibbot.get("/ibbot/tasks", user_id=user_id, task_type="ibbot_task"))["tasks"][0]


def test_the_result_goes_to_stdout_and_the_next_request_can_change_it(running):
    built = running.command("ask", "帮我创建一个网站")
    assert built.returncode == 0
    assert latest_task(running, "me")["task_id"] in built.stderr
    assert "<html" in running.http.get(re.search(r"http\S+index.html", built.stdout)[0]).text
    assert "绿色主色" in running.command("ask", "改成绿色").stdout


def test_from_another_folder_it_takes_a_url_and_a_token_and_acts_as_that_user(running, idle):
    done = idle.command("ask", "I", "like", "tea", "--url", f"{running.url}/", "--token", running.token("sam", "user"))
    assert done.returncode == 0
    assert latest_task(running, "sam")["instruction"] == "I like tea"
    assert list(idle.folder.iterdir()) == []


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([" "], "不能为空"),
        (["\udcff"], "not UTF-8"),
        (["hello", "--token", "ibb_wrong"], "token is not valid"),
        (["hello", "--token", "令牌"], "--token must be"),
        (["hello", "--url", "127.0.0.1:8000"], "--url must be a URL"),
    ],
    ids=ascii,
)
def test_a_mistake_is_named(running, complaint, arguments, message):
    assert message in complaint(running.command("ask", *arguments))


def test_the_admin_token_is_not_sent_to_another_server(running, model, complaint):
    assert "--url needs --token" in complaint(running.command("ask", "hello", "--url", model.url))


def test_a_server_that_is_not_ibbot_or_is_not_there_is_named(idle, model, complaint):
    assert "does not answer as ibbot" in complaint(idle.command("ask", "hi", "--url", model.url, "--token", "t"))
    assert f"no ibbot answers at {idle.url}" in complaint(idle.command("ask", "hi", "--url", idle.url, "--token", "t"))


def test_a_task_that_fails_exits_1_with_the_reason(with_model, model):
    model.always("intent", Raw(400, '{"error": {"message": "no such model"}}'))
    done = with_model.command("ask", "帮我创建一个网站")
    assert done.returncode == 1
    assert "no such model" in done.stdout


def test_ctrl_c_cancels_the_task(with_model, model):
    model.always("intent", held := Held())
    options = {"cwd": with_model.folder, "env": with_model.environment, "stderr": subprocess.PIPE}
    with subprocess.Popen([IBBOT, "ask", "慢慢来", "--user", "hasty"], **options) as asking:
        assert b"analyzing" in asking.stderr.readline()
        asking.send_signal(signal.SIGINT)
        assert asking.wait(20) == 130
    held.release.set()
    assert latest_task(with_model, "hasty")["status"] == "cancelled"


def test_it_shows_progress_and_puts_a_question(serve, model):
    def after_a_while(asked):
        time.sleep(0.3)  # long enough for the progress to be seen
        return call("ask_user", question="店名叫什么？")

    model.answers("intent", intent("aiweb-skill.md"))
    model.answers(
        "run", call("report_progress", percent=40, note="排版"), after_a_while, lambda asked: asked.tool_results[-1]
    )
    done = serve(None, model).command("ask", "建个网站", stdin="\n麦香\n")
    assert (done.returncode, done.stdout) == (0, "麦香\n")
    assert "40% 排版" in done.stderr
    assert done.stderr.count("店名叫什么？") == 1

from types import SimpleNamespace

import pytest

from tests.support.board import BoardClient, verdict
from tests.support.model import call, in_turn, intent
from tests.support.narrator import Narrator, as_told, question
from tests.support.server import Ibbot


@pytest.fixture
def model(model):
    """Every task writes its instruction to a file, and mails it if it names an address."""

    def run(asked):
        instruction = asked.messages[1]["content"]
        mail = [call("send_mail", to="wang@example.com", subject="周报", body="见附件")] * ("wang@" in instruction)
        return in_turn(call("write_file", path="a.txt", content=instruction), *mail, "写好了")

    model.always("intent", intent("aiweb-skill.md"))
    model.always("run", run)
    model.always("triage", verdict("execute", skills=["mail-skill.md"]))
    model.always("interview", question)
    model.always("memoir", as_told)
    model.always("title", {"title": "往事"})
    return model


@pytest.fixture(scope="module")
def module_server(tmp_path_factory, new_database, module_model, world_settings):
    with Ibbot(tmp_path_factory.mktemp("audit"), new_database(), module_model, **world_settings) as server:
        yield server


@pytest.fixture
def ibbot(module_server, model):
    return module_server


@pytest.fixture
def live(ibbot):
    """Gives a new person a task, preferences, a memoir and a comment, each holding their secret word."""

    def live_a_little(secret):
        person = Narrator(ibbot, nickname=f"{secret}nick")
        assert ibbot.command("grant", person.phone, "member").returncode == 0
        body = {"user_id": person.user_id, "input": f"建网站 {secret}task", "s_id": f"{secret}session"}
        accepted = ibbot.post("/ibbot/process", body, person.token, {"Idempotency-Key": "k"})
        task = ibbot.ended(accepted.json()["data"]["ibbot_task_id"])
        person.call("POST", "/ibbot/preferences/update", {"user_id": person.user_id, "address": f"{secret}street"})
        with person.connect() as socket:
            socket.tell(f"我小时候 {secret}memory")
            socket.end()
        card = BoardClient(ibbot, person.token).create("公开的卡片")
        ibbot.post(f"/api/kanban/{card}/comments", {"body": "公开的评论"}, person.token, {"Idempotency-Key": "c"})
        return SimpleNamespace(person=person, task=task, card=card)

    return live_a_little

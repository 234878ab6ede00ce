"""What the owner hears and does not hear, and which session knows what."""

from contextlib import ExitStack, suppress

import pytest

from store.rebuild import rebuild
from tests.support.board import WRITER_OVER_XMPP, ok, set_up, verdict
from tests.support.model import call, in_turn
from tests.support.programs import eventually
from tests.support.prosody import Person, Prosody
from tests.support.server import Ibbot, data

ROOM = "team@rooms.localhost"
AGENTS = f"""
owner = "dad@localhost"
rooms = ["{ROOM}"]
{WRITER_OVER_XMPP}
soul = "writer.md"

[agents.remote]
external = true
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory, module_model, world_settings):
    with ExitStack() as stack:
        prosody = stack.enter_context(Prosody())
        prosody.register("kanban", "writer")
        folder = set_up(tmp_path_factory.mktemp("protocol"), AGENTS.format(port=prosody.port))
        settings = world_settings | {"XMPP_PASSWORD": Prosody.PASSWORD, "TASK_CHECK_INTERVAL": "50ms"}
        ibbot = stack.enter_context(Ibbot(folder, None, module_model, **settings))
        eventually(lambda: ok(ibbot.get("/api/agents"))[0]["connected"])
        yield ibbot, stack.enter_context(Person(prosody, "dad"))


@pytest.fixture(scope="module")
def ibbot(team):
    return team[0]


@pytest.fixture
def dad(team):
    team[1].received.clear()
    return team[1]


def heard(person, count):
    return eventually(lambda: len(person.received) >= count and list(person.received))


def heard_before_a_greeting(person, model):
    """A link keeps its messages in order, so anything sent earlier arrives before the answer."""
    model.answers("chat", "在")
    person.send("writer@localhost", "在吗")
    eventually(lambda: person.received and person.received[-1].text == "在")
    return person.received[:-1]


def test_a_card_that_is_passed_on_moved_or_finished_by_a_person_is_not_reported(board, model, dad):
    model.answers("triage", verdict("reassign", "这是运维的事", assignee="remote"))
    assert board.settled(board.create(assignee="writer"))["assignee"] == "remote"
    card_id = board.create(assignee="writer", status="blocked")
    for status in ("running", "done", "archived"):
        board.update(card_id, status=status)
    board.when(card_id, lambda card: all(notice["state"] != "owed" for notice in card["notices"]))
    assert (heard_before_a_greeting(dad, model), len(model.asked("triage"))) == ([], 1)


def test_an_order_in_a_room_is_answered_there_and_only_the_handler_has_the_handlers_skill(ibbot, board, model, dad):
    card_id, soul = board.create("年终总结"), (ibbot.folder / "writer.md").read_text()
    model.answers("chat", call("update_card", id=card_id, assignee="writer", status="ready"), "这就做")
    model.answers("triage", verdict("execute"))
    model.answers("run", "写好了")
    dad.join(ROOM, "老爸")
    eventually(lambda: any(s.get("type") == "groupchat" for s in dad.stanzas))
    dad.say(ROOM, f"@writer 把那张卡做了 {card_id}")
    told = {message.room: message.text for message in heard(dad, 2)}
    assert (told[ROOM], card_id in told[None], board.card(card_id)["status"]) == ("这就做", True, "done")

    chat, run = model.asked("chat")[0], model.asked("run")[0]
    assert [(soul in asked.text, "Handling a card" in asked.text) for asked in (chat, run)] == [
        (True, False),
        (True, True),
    ]
    assert ("把那张卡做了" in run.text, set(chat.tools) <= set(run.tools)) == (False, True)
    assert (ibbot.folder / "writer.md").read_text() == soul


def test_rebuilding_after_20_finished_cards_sends_no_message_or_mail_and_calls_no_model(
    ibbot, board, model, mailbox, dad
):
    def interrupt(done, total):
        raise KeyboardInterrupt

    def sweeps():
        return data(ibbot.get("/ibbot/status"))["task_tracker"]["checks_performed"]

    model.always("triage", verdict("execute"))
    model.always("run", in_turn(call("send_mail", to="wang@example.com", subject="s", body="b"), "发了"))
    for _ in range(20):
        board.create("发给 wang@example.com", assignee="writer")
    heard(dad, 20)
    calls = len(model.requests)
    with ibbot.storage() as storage, storage.db.maintenance():
        with suppress(KeyboardInterrupt):
            rebuild(storage, storage.views, interrupt)
        rebuild(storage, storage.views)
    swept = sweeps()
    eventually(lambda: sweeps() > swept + 2)
    assert (len(model.requests), len(mailbox.messages), len(heard_before_a_greeting(dad, model))) == (calls, 20, 20)

"""What people and other agents do to a card while its handler has it in hand."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.board import BoardClient, said, set_up, verdict
from tests.support.model import Held, call
from tests.support.programs import eventually, require

EXECUTE = verdict("execute")


def sleepers(seconds):
    found = 0
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += command.read_bytes() == f"sleep\0{seconds}\0".encode()
    return found


@pytest.mark.parametrize("change", [None, {"status": "blocked"}, {"assignee": "remote"}])
def test_stopping_a_card_ends_its_command_and_the_commands_children(ibbot, board, model, change):
    require("bwrap")
    seconds = f"{60 + random.random():.9f}"
    model.answers("triage", EXECUTE)
    model.answers("run", call("run_command", command=f"sleep {seconds} & (setsid sleep {seconds} &); sleep {seconds}"))
    card_id = board.create(assignee="coder")
    eventually(lambda: sleepers(seconds) == 3)
    if change:
        board.update(card_id, **change)
    else:
        assert ibbot.post("/ibbot/task/cancel", {"task_id": board.card(card_id)["runs"][0]["task_id"]}).is_success
    eventually(lambda: sleepers(seconds) == 0, 5)
    card = board.settled(card_id)
    assert [run["status"] for run in card["runs"]] == ["cancelled"]
    assert card["status"] == ("ready" if card["assignee"] == "remote" else "blocked")


def test_a_run_that_times_out_blocks_its_card(serve, model, tmp_path):
    set_up(tmp_path / "server")
    board = BoardClient(serve(None, model, TASK_TIMEOUT="1s"))
    model.answers("triage", EXECUTE)
    model.answers("run", held := Held())
    card = board.settled(board.create(assignee="writer"))
    held.release.set()
    assert (card["status"], card["runs"][0]["status"], "超时" in said(card)[0][1]) == ("blocked", "failed", True)


def test_a_crash_during_a_run_gives_one_run_and_one_result(serve, model, tmp_path):
    set_up(tmp_path / "server")
    board = BoardClient(ibbot := serve(None, model, IBBOT_LEASE="1s"))
    model.answers("triage", EXECUTE)
    model.answers("run", call("create_card", title="续费"), held := Held(), "好了")
    card_id = board.create(assignee="writer")
    held.reached.wait(10)
    ibbot.kill()
    held.release.set()
    ibbot.start()
    card = board.settled(card_id)
    assert (card["status"], len(card["runs"]), said(card)) == ("done", 1, [("writer", "好了")])
    assert len(ibbot.get("/api/kanban").json()) == 2


def test_a_card_whose_parent_is_reopened_waits_for_it_again(board, model):
    model.answers("triage", held := Held(EXECUTE), EXECUTE)
    model.answers("run", "Done.")
    parent = board.create(status="done")
    child = board.create(assignee="writer", parents=[parent])
    held.reached.wait(10)
    board.update(parent, status="todo")
    held.release.set()
    assert board.settled(child)["status"] == "todo"
    board.update(parent, status="done")
    assert board.settled(child)["status"] == "done"


def test_a_blocked_card_that_is_answered_before_its_parent_is_done_starts_after_it(board, model):
    model.always("triage", EXECUTE)
    model.answers("run", "Done.")
    parent = board.create()
    child = board.create(assignee="writer", status="blocked", parents=[parent])
    board.comment(child, "可以做了")
    assert board.settled(child)["status"] == "todo"
    board.update(parent, status="done")
    assert board.settled(child)["status"] == "done"


@pytest.mark.parametrize("how", ["edit", "comment"])
def test_a_correction_made_while_the_agent_decides_reaches_the_run(board, model, how):
    model.answers("triage", held := Held(EXECUTE), EXECUTE)
    model.answers("run", "Done.")
    card_id = board.create(body="红色", assignee="writer")
    held.reached.wait(10)
    if how == "edit":
        board.update(card_id, body="改成蓝色")
    else:
        board.comment(card_id, "改成蓝色")
    held.release.set()
    assert board.settled(card_id)["status"] == "done"
    assert ["改成蓝色" in asked.text for asked in model.asked("run")] == [True]

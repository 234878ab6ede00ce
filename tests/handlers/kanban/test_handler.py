import re

import pytest

from tests.support.board import BoardClient, said, set_up, verdict
from tests.support.model import Held, Raw, call
from tests.support.programs import eventually

EXECUTE = verdict("execute", skills=["aiweb-skill.md"])


def test_a_clear_card_is_run_under_the_agents_soul_and_its_result_is_the_comment(ibbot, board, model):
    model.answers("triage", verdict("execute", skills=["aiweb-skill.md", "mail-skill.md"]))
    model.answers("run", held := Held(call("write_file", path="index.html", content="x")), "首页写好了")
    card_id = board.create(body="面包店，暖色", assignee="writer")
    held.reached.wait(10)
    assert board.card(card_id)["status"] == "running"
    held.release.set()
    card = board.settled(card_id)
    [run] = card["runs"]
    assert (card["status"], run["user_id"], run["s_id"], run["skills"]) == (
        "done",
        "agent:writer",
        "kanban-handler",
        ["aiweb-skill.md"],
    )
    assert said(card) == [("writer", f"首页写好了\nindex.html: {run['result']['files'][0]['url']}")]
    for asked in model.requests:
        assert all(text in asked.text for text in ("老派的文案", "Handling a card", "面包店，暖色"))
    assert ibbot.post("/ibbot/process", {"user_id": "agent:writer", "input": "x"}).status_code == 403


def test_an_unclear_card_is_looked_up_before_anyone_is_asked(board, model):
    earlier = board.create("季度报告的口径", body="以财务部的营收表为准")
    model.answers("triage", verdict("ask", "哪个口径？", keywords=["口径"]), EXECUTE)
    model.answers("run", "Done.")
    assert board.settled(board.create("写报告", assignee="writer"))["status"] == "done"
    assert ["财务部" in asked.text for asked in model.requests] == [False, True, True]
    assert earlier in model.asked("run")[0].text


def test_a_card_that_stays_unclear_is_blocked_until_a_person_comments(serve, database, model, tmp_path):
    set_up(tmp_path / "server")
    ibbot = serve(database, model, TASK_CHECK_INTERVAL="50ms")
    board = BoardClient(ibbot)
    model.answers("triage", verdict("ask", "哪一周？"), EXECUTE)
    model.answers("run", "Done.")
    card = board.settled(card_id := board.create("周报", assignee="writer"))
    assert (card["status"], said(card)) == ("blocked", [("writer", "哪一周？")])
    ibbot.kill()
    ibbot.start()
    eventually(lambda: ibbot.get("/ibbot/status").json()["data"]["task_tracker"]["checks_performed"] > 3)
    assert len(model.requests) == 1
    board.comment(card_id, "上一周")
    card = board.settled(card_id)
    assert (card["status"], len(card["runs"]), "上一周" in model.asked("run")[0].text) == ("done", 1, True)


@pytest.mark.parametrize("assignee", ["nobody-we-know", None, "writer"])
def test_a_card_that_fits_nobody_is_blocked(board, model, assignee):
    model.answers("triage", verdict("reassign", "不归我", assignee=assignee))
    card = board.settled(board.create(assignee="writer"))
    assert (card["status"], card["assignee"], said(card)[0][1].startswith("不归我")) == ("blocked", "writer", True)


def test_a_card_that_is_not_mine_is_passed_on_with_the_reason(board, model):
    model.answers("triage", verdict("reassign", "这是运维的事", assignee="remote"))
    card = board.settled(board.create(assignee="writer"))
    assert (card["status"], card["assignee"], said(card)) == ("ready", "remote", [("writer", "这是运维的事")])


@pytest.mark.parametrize(
    ("triage", "run", "why"),
    [
        (EXECUTE, call("fail", reason="没有素材"), "没有素材"),
        (EXECUTE, call("ask_user", question="用哪张图？"), "用哪张图？"),
        (EXECUTE, Raw(401, "no key"), "no key"),
        (Raw(401, "no key"), None, "no key"),
        (verdict("ignore"), None, "信息还不够"),
    ],
)
def test_whatever_stops_the_work_blocks_the_card_and_says_why(board, model, triage, run, why):
    model.answers("triage", triage)
    model.answers("run", run)
    card = board.settled(board.create("无头绪", assignee="writer"))
    assert (card["status"], why in said(card)[0][1]) == ("blocked", True)
    assert {run["status"] for run in card["runs"]} <= {"failed", "cancelled"}


def test_a_comment_on_a_finished_card_gets_a_reply_if_it_needs_one_and_never_a_run(board, model):
    card_id = board.create(assignee="writer", status="done")
    model.answers("triage", verdict("reply", "用的是宋体"), verdict("ignore"), EXECUTE)
    for text in ("什么字体？", "谢谢", "再做一遍"):
        board.comment(card_id, text)
        card = board.settled(card_id)
    assert [body for author, body in said(card) if author == "writer"] == ["用的是宋体"]
    assert (card["status"], card["runs"]) == ("done", [])


def test_a_status_change_calls_no_model(board, model):
    card_id = board.create(assignee="writer", status="blocked")
    for status in ("running", "todo", "done", "archived"):
        board.update(card_id, status=status)
    assert [notice["type"] for notice in board.card(card_id)["notices"]] == ["card.status_changed"] * 4
    assert model.requests == []


@pytest.mark.parametrize("change", [{"assignee": "remote"}, *({"status": s} for s in ("blocked", "done", "archived"))])
def test_a_persons_move_cancels_the_run_and_its_late_result_is_refused(ibbot, board, model, change):
    model.answers("triage", EXECUTE)
    model.answers("run", held := Held("Late."))
    card_id = board.create(assignee="writer")
    held.reached.wait(10)
    moved = board.update(card_id, **change)
    held.release.set()
    model.answers("triage", verdict("ask", "?"))
    board.settled(board.create("qqq", assignee="writer"))  # so the handler is free, and has had its chance
    card = board.card(card_id)
    assert (card["status"], card["comments"], card["runs"][0]["status"]) == (moved["status"], [], "cancelled")


def test_an_agent_takes_one_card_at_a_time_by_priority(board, model):
    model.always("triage", EXECUTE)
    model.answers("run", held := Held())
    model.always("run", "Done.")
    cards = [board.create("first", assignee="writer")]
    held.reached.wait(10)
    cards += [
        board.create(title, assignee="writer", priority=p) for title, p in [("low", -1), ("a", 0), ("top", 5), ("b", 0)]
    ]
    assert len(model.asked("triage")) == 1
    held.release.set()
    for card_id in cards:
        board.settled(card_id)
    assert [asked.messages[1]["content"].split()[-1] for asked in model.asked("run")] == [
        "first",
        "top",
        "a",
        "b",
        "low",
    ]


def test_a_child_is_given_its_parents_results_and_not_another_cards_files(board, model):
    model.always("triage", EXECUTE)
    model.answers("run", call("write_file", path="a.txt", content="x"), "销量是 4217", "Done.")
    parent = board.create("统计")
    child = board.create("写总结", assignee="writer", parents=[parent])
    board.update(parent, assignee="writer")
    card = board.when(child, lambda card: card["status"] == "done")
    assert ("销量是 4217" in model.asked("run")[-1].text, card["runs"][0]["result"]["files"]) == (True, [])


def test_mail_goes_only_to_an_address_that_a_person_put_on_the_card_and_the_card_shows_a_refusal(
    board, remote, model, mailbox
):
    model.answers("triage", verdict("execute"))
    model.answers(
        "run", *(call("send_mail", to=f"{who}@example.com", subject="s", body="b") for who in ("bot", "dad")), "都发了"
    )
    card_id = board.create("发给 dad@example.com")
    remote.comment(card_id, "也发给 bot@example.com")
    board.update(card_id, assignee="postman")
    assert "send_mail" in said(board.settled(card_id))[-1][1]
    assert mailbox.recipients == [["dad@example.com"]]


def test_a_title_and_a_body_each_keep_their_own_author(board, remote, model, mailbox):
    model.answers("triage", verdict("execute"))
    model.answers(
        "run", *(call("send_mail", to=f"{who}@example.com", subject="s", body="b") for who in ("bot", "dad")), "都发了"
    )
    card_id = remote.create("发信", body="发给 bot@example.com")
    board.update(card_id, title="发给 dad@example.com", assignee="postman")
    board.settled(card_id)
    assert mailbox.recipients == [["dad@example.com"]]


def test_an_agent_works_the_board_with_its_tools_but_cannot_close_its_own_card(board, model):
    other = board.create("服务器清单", body="三台")
    card_id = board.create("分工")
    calls = [
        call("list_cards", q="清单"),
        call("get_card", id=other),
        call("comment_card", id=other, body="我看过了"),
        call("update_card", id=other, assignee="remote"),
        call("create_card", title="续费", assignee="nobody"),
        call("update_card", id=card_id, status="done"),
    ]
    model.answers("triage", EXECUTE)
    model.answers("run", *calls, "Done.")
    board.update(card_id, assignee="writer")
    board.settled(card_id)
    told = model.asked("run")[-1].tool_results
    assert (told[0], "三台" in told[1]) == (f"{other} todo -: 服务器清单", True)
    assert [text.startswith("[refused]") for text in told[2:]] == [False, False, True, True]
    assert (said(board.card(other)), board.card(other)["assignee"]) == ([("writer", "我看过了")], "remote")


def test_an_operators_copy_of_the_handler_skill_wins(ibbot, board, model, add_skill):
    copy = add_skill(ibbot, "kanban-handler/SKILL.md", "---\nname: kanban-handler\ndescription: Ours\n---\n先泡茶。")
    model.answers("triage", verdict("reassign"))
    board.settled(board.create(assignee="writer"))
    copy.unlink()
    assert ("先泡茶" in model.requests[0].text, "Handling a card" in model.requests[0].text) == (True, False)


def test_prompts_stay_bounded_and_keep_the_skill_through_200_cards(board, model):
    model.always("triage", EXECUTE)
    model.always("run", "结果" * 500)
    cards = [board.create(f"card {number}", assignee="writer") for number in range(200)]
    assert board.settled(cards[-1])["status"] == "done"
    for purpose in ("triage", "run"):
        sizes = [len(asked.text) for asked in model.asked(purpose)]
        assert (len(sizes), max(sizes) < min(sizes) + 100) == (200, True)
    assert all("Handling a card" in asked.text for asked in model.requests)


class TestTheLoopBudget:
    def stops(self, card):
        return [body for author, body in said(card) if author == "board"]

    def test_three_agents_passing_a_card_round_stop_across_a_restart(self, serve, database, model, tmp_path):
        def pass_on(asked):
            me = re.match(r"You are (\w+)", asked.messages[0]["content"])[1]
            if len(model.requests) == 5:
                ibbot.process.kill()
            return verdict(
                "reassign", "不归我", assignee={"writer": "postman", "postman": "coder", "coder": "writer"}[me]
            )

        set_up(tmp_path / "server")
        ibbot = serve(database, model, IBBOT_LEASE="1s")
        board = BoardClient(ibbot)
        model.always("triage", pass_on)
        card_id = board.create(assignee="writer")
        ibbot.process.wait(20)
        ibbot.start()
        card = board.when(card_id, lambda card: card["status"] == "blocked")
        assert (len(self.stops(card)), len(card["comments"]), len(model.requests)) == (1, 12, 12)

    def test_two_agents_answering_each_other_stop_until_a_person_acts(self, board, remote, model):
        model.always("triage", verdict("reply", "你说得对"))
        card_id = board.create(assignee="writer", status="done")
        for _ in range(14):
            remote.comment(card_id, "你也对")
            card = board.settled(card_id)
        assert (card["status"], len(self.stops(card)), len(model.requests)) == ("blocked", 1, 10)
        for speaker in (board, remote):
            speaker.comment(card_id, "继续")
            board.settled(card_id)
        assert len(model.requests) == 12

    def test_cards_that_agents_make_share_the_budget(self, ibbot, board, model):
        model.always("triage", verdict("execute"))
        model.always(
            "run",
            lambda asked: "Done." if asked.tool_results else call("create_card", title="接力赛", assignee="coder"),
        )
        board.create(assignee="coder")
        [stopped] = eventually(lambda: ibbot.get("/api/kanban", q="接力赛", status="blocked").json())
        eventually(lambda: len(ibbot.get("/api/kanban", q="接力赛", status="done").json()) == 10)
        assert len(self.stops(board.card(stopped["id"]))) == 1

    def test_a_chain_of_cards_that_each_wait_for_the_last_shares_the_budget(self, ibbot, board, model):
        def add_a_link(asked):
            mine = re.search(r"Card (t_\w+) \(ready", asked.text)[1]
            return (
                "Done." if asked.tool_results else call("create_card", title="连环", assignee="coder", parents=[mine])
            )

        model.answers("triage", *[verdict("execute")] * 15)
        model.always("run", add_a_link)
        board.create(assignee="coder")
        [stopped] = eventually(lambda: ibbot.get("/api/kanban", q="连环", status="blocked").json())
        assert (len(self.stops(board.card(stopped["id"]))), len(model.asked("triage"))) == (1, 11)

    def test_a_persons_own_long_chain_is_not_stopped(self, board, model):
        model.always("triage", verdict("execute"))
        model.always("run", "Done.")
        first = last = board.create()
        for _ in range(12):
            last = board.create(assignee="coder", parents=[last])
        board.update(first, status="done")
        board.when(last, lambda card: card["status"] == "done")

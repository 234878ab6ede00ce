import re

import pytest

from tests.support.board import BoardClient, ok, said, set_up
from tests.support.server import Ibbot


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, new_database):
    with Ibbot(set_up(tmp_path_factory.mktemp("board")), new_database()) as server:
        yield server


@pytest.fixture
def board(ibbot):
    return BoardClient(ibbot)


def listed(ibbot, **params):
    response = ibbot.get("/api/kanban", **params)
    return [card["id"] for card in ok(response)], int(response.headers["X-Total-Count"])


def test_a_card_has_the_fields_of_the_contract_and_its_author_is_the_caller(ibbot):
    card = ok(ibbot.post("/api/kanban", {"title": "买菜", "created_by": "someone else"}))
    assert re.fullmatch("t_[0-9a-f]{8}", card["id"])
    given = {"title": "买菜", "body": "", "status": "todo", "assignee": None, "priority": 0, "parents": []}
    assert card == {
        "id": card["id"],
        **given,
        "created_by": "admin",
        "created_at": card["updated_at"],
        "updated_at": card["updated_at"],
    }
    comment = BoardClient(ibbot, ibbot.token("remote", "agent")).comment(card["id"], "好的")
    detail = BoardClient(ibbot).card(card["id"])
    assert (detail["comments"], detail["runs"], detail["notices"]) == ([comment], [], [])
    assert (set(comment), comment["author"]) == ({"id", "author", "body", "created_at"}, "remote")


def test_bad_input_is_refused_and_changes_nothing(ibbot, board):
    card_id, total = board.create(), listed(ibbot)[1]
    refusals = [
        (ibbot.post("/api/kanban", {"title": " "}), 400, "missing_title"),
        (ibbot.post("/api/kanban", {"title": "x", "status": "doing"}), 400, "invalid_request"),
        (ibbot.post("/api/kanban", {"title": "x", "parents": ["t_00000000"]}), 400, "unknown_parent"),
        (board.try_update(card_id, title="new", assignee="writter"), 400, "unknown_assignee"),
        (ibbot.post("/api/kanban", {"title": "x", "assignee": "writter"}), 400, "unknown_assignee"),
        (ibbot.post(f"/api/kanban/{card_id}/comments", {"body": "长" * 100_001}), 400, "invalid_request"),
        (board.try_update("t_00000000", title="x"), 404, "card_not_found"),
        (ibbot.get(f"/api/kanban/{ibbot.submit('你好')}"), 404, "card_not_found"),
        (ibbot.post(f"/api/kanban/{card_id}/comments", {"body": ""}), 400, "missing_comment"),
    ]
    assert [(r.status_code, r.json()["code"]) for r, *_ in refusals] == [(status, code) for _, status, code in refusals]
    assert "writer, postman, coder, remote" in refusals[3][0].json()["msg"]
    assert (board.card(card_id)["title"], listed(ibbot)[1]) == ("写个首页", total)


def test_parents_hold_a_card_back_and_may_not_form_a_cycle(board):
    first, second = board.create(), board.create()
    child = board.create(assignee="remote", parents=[first, second])
    grandchild = board.create(parents=[child])
    for parents in ([grandchild], [first]):
        assert board.try_update(first, parents=parents).json()["code"] == "parent_cycle"
    board.update(first, status="done")
    assert (board.update(child, status="ready")["status"], board.card(child)["notices"]) == ("todo", [])
    board.update(second, status="archived")
    card = board.card(child)
    assert (card["status"], [notice["type"] for notice in card["notices"]]) == ("ready", ["card.assigned"])
    assert board.update(child, parents=[board.create()])["status"] == "todo"
    assert board.update(child, parents=[])["status"] == "ready"


def test_the_board_is_filtered_paged_and_counted(ibbot, board):
    cards = [board.create(assignee="coder", status="blocked") for _ in range(3)]
    done = board.create(assignee="coder", status="done")
    assert listed(ibbot, assignee="coder") == ([done, *reversed(cards)], 4)
    assert listed(ibbot, assignee="coder", status="blocked", limit=1, offset=1) == ([cards[1]], 3)
    coder = next(agent for agent in ok(ibbot.get("/api/agents")) if agent["name"] == "coder")
    assert (coder["connected"], coder["queue"], coder["blocked"]) == (False, 0, 3)


def test_an_agents_queue_is_its_ready_cards(ibbot, board):
    def queue():
        return next(agent["queue"] for agent in ok(ibbot.get("/api/agents")) if agent["name"] == "remote")

    card_id, before = board.create(), queue()
    assert (board.update(card_id, assignee="remote")["status"], queue()) == ("ready", before + 1)


def test_search_finds_a_card_by_its_words_as_they_are_now(ibbot, board):
    card_id = board.create("周五部署nginx服务")
    board.comment(card_id, "改到杭州机房")
    assert [listed(ibbot, q=q) for q in ("部署", "nginx", "部署 nginx", "杭州", card_id)] == [([card_id], 1)] * 5
    board.update(card_id, title="周六迁移")
    assert [listed(ibbot, q=q)[1] for q in ("部署", "迁移", "杭州", "%")] == [0, 1, 1, 0]
    assert listed(ibbot, q="迁移", status="done") == ([], 0)


def test_a_card_created_assigned_and_blocked_stays_blocked_after_a_rebuild(ibbot, board):
    card_id = board.create("建个网站", assignee="writer", status="blocked")
    assert ibbot.command("rebuild").returncode == 0
    card = board.card(card_id)
    assert (card["status"], card["runs"], card["notices"]) == ("blocked", [], [])
    assert card_id in listed(ibbot, status="blocked")[0]


def test_a_card_says_why_it_waits_for_an_external_agent_until_that_acts(ibbot, board):
    card_id = board.create(assignee="remote")
    assert "查询看板" in board.card(card_id)["notices"][0]["waiting_for"]
    BoardClient(ibbot, ibbot.token("remote", "agent")).update(card_id, status="running")
    assert [(n["state"], n["waiting_for"]) for n in board.card(card_id)["notices"]] == [("handled", None)]


def test_without_a_model_an_agent_does_passes_on_or_asks(ibbot, board):
    mine, theirs, vague = (board.create(t, assignee="writer") for t in ("给花店做个网站", "给老王发封邮件", "那件事"))
    done = board.settled(mine)
    assert done["status"] == "done"
    assert "花店" in ibbot.http.get(re.search(r"http\S+index.html", said(done)[0][1])[0]).text
    passed = board.when(theirs, lambda card: card["status"] == "done")
    assert (passed["assignee"], [author for author, _ in said(passed)]) == ("postman", ["writer", "postman"])
    assert board.settled(vague)["status"] == "blocked"
    board.comment(vague, "就是帮我建一个博客网站")
    assert board.settled(vague)["status"] == "done"
    assert ibbot.command("rebuild", "--check").returncode == 0


def test_with_no_agents_file_a_card_for_ibbot_gets_done(server):
    board = BoardClient(server)
    assert board.settled(board.create("帮我创建一个网站", assignee="ibbot"))["status"] == "done"

"""`Idempotency-Key`."""

import json

import pytest

from handlers.accounts.commands import revoke_tokens
from tests.api.helpers import UPDATE, at_once, listed, log_in, operate, preferences, refusal, register, token_for
from tests.support.board import BoardClient, ok
from tests.support.server import Ibbot, data

EXECUTE = "/rtagent/task/execute"


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database):
    with Ibbot(tmp_path_factory.mktemp("keys"), new_database()) as server:
        yield server


@pytest.fixture
def send(server, user):
    """Sends a command under the test's one key."""

    def send(path=EXECUTE, token=None, **fields):
        body = {"user_id": user, "instruction": "x", "input": "你好"} | fields
        return server.post(path, body, token, {"Idempotency-Key": user})

    return send


@pytest.mark.parametrize("path", ["/ibbot/process", EXECUTE, UPDATE])
def test_the_same_key_and_body_get_the_first_reply_even_when_sent_together(send, path):
    first, *others = at_once(12, lambda _: send(path))
    assert first.status_code == 200
    assert {reply.text for reply in [*others, send(path)]} == {first.text}


def test_the_commands_of_the_board_and_the_memoir_take_a_key_too(server):
    card = f"/api/kanban/{BoardClient(server).create()}"
    for method, path, body in [
        ("POST", "/api/kanban", {"title": "买菜"}),
        ("PATCH", card, {"priority": 1}),
        ("POST", f"{card}/comments", {"body": "好的"}),
        ("POST", "/api/conversations", {}),
        ("PATCH", "/api/memoir-state", {"current_stage": "career"}),
        ("POST", "/api/book/share", {}),
        ("DELETE", "/api/book/share", {}),
    ]:
        key = {"Idempotency-Key": f"{method} {path}"}
        first, again, other = (
            server.request(method, path, headers=key, json=sent) for sent in (body, body, body | {"more": 1})
        )
        assert (ok(again), refusal(other)) == (ok(first), (409, "idempotency_key_reused")), path


def test_a_repeat_changes_nothing(server, send, user):
    data(send(UPDATE, address="北京"))
    data(server.post(UPDATE, {"user_id": user, "address": "上海"}))
    assert data(send(UPDATE, address="北京"))["address"] == "北京"
    assert preferences(server, user)["address"] == "上海"


def test_spacing_and_the_order_of_fields_do_not_make_another_body(server, send, user):
    body = json.dumps({"input": "你好", "instruction": "x", "user_id": user}, indent=2)
    assert data(send()) == data(server.request("POST", EXECUTE, headers={"Idempotency-Key": user}, content=body))


def test_another_body_or_route_with_the_same_key_is_a_conflict(server, send, user):
    replies = at_once(8, lambda n: send(instruction=f"x{n}"))
    refused = [refusal(reply) for reply in (*replies, send(UPDATE)) if reply.status_code != 200]
    assert refused == [(409, "idempotency_key_reused")] * 8
    assert listed(server, user)["total"] == 1


def test_each_caller_has_keys_of_their_own(server, send):
    assert data(send())["task_id"] != data(send(token=token_for(server, "service")))["task_id"]


def test_a_caller_is_the_account_whichever_token_it_uses(server, send):
    account = register(server)
    tokens = (account["access_token"], log_in(server, account["phone"]).json()["access_token"])
    assert len({data(send(token=token, user_id=account["user_id"]))["task_id"] for token in tokens}) == 1


def test_a_revoked_caller_does_not_get_the_first_reply(server, send, user):
    token = token_for(server, "service", user)
    data(send(token=token))
    operate(server, revoke_tokens, user)
    assert refusal(send(token=token)) == (401, "invalid_token")


def test_a_refusal_does_not_use_the_key_up(send):
    assert refusal(send(skills=["absent.md"])) == (400, "unknown_skill")
    assert send().status_code == 200


def test_the_first_reply_outlives_a_crash(server, send, user):
    first = data(send())
    server.kill()
    server.start()
    assert (data(send()), listed(server, user)["total"]) == (first, 1)

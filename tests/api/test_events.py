import json
from contextlib import contextmanager
from itertools import islice, takewhile

import psycopg
import pytest

from handlers.accounts.commands import issue_token
from tests.api.helpers import fresh, operate, token_for
from tests.support.board import BoardClient, ok
from tests.support.programs import eventually


@contextmanager
def feed(server, token=None, last_seen=None, **params):
    headers = {"Authorization": f"Bearer {token or server.admin_token}"} | (
        {"Last-Event-ID": last_seen} if last_seen else {}
    )
    with server.http.stream("GET", "/api/events", params=params, headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def update(server, user):
    server.post("/ibbot/preferences/update", {"user_id": user, "address": "北京"})


def test_one_stream_is_told_from_its_start_and_resumes_after_the_last_event_seen(each_server, model, hold):
    model.answers("run", held := hold())
    run_id = each_server.execute("go")
    with feed(each_server, stream=run_id) as events:
        first = list(islice(events, 3))
        held.release.set()
        rest = list(islice(events, 2))
    records = each_server.records(run_id)
    assert first + rest == [{"position": r.position, "stream": run_id, "type": r.event.topic()} for r in records]
    with feed(each_server, last_seen=str(first[-1]["position"]), stream=run_id) as events:
        assert list(islice(events, 2)) == rest


def test_the_whole_feed_starts_now_and_misses_nothing(each_server):
    update(each_server, fresh("user"))
    start = each_server.records()[-1].position
    with feed(each_server) as events:
        for _ in range(30):
            update(each_server, "busy")
        assert [event["position"] for event in islice(events, 30)] == list(range(start + 1, start + 31))
    with feed(each_server, last_seen=str(start + 10)) as events:
        assert [event["position"] for event in islice(events, 20)] == list(range(start + 11, start + 31))


def test_a_user_hears_only_of_their_own_work_until_their_token_is_revoked(server):
    user, other = fresh("user"), server.submit("你好", fresh("user"))
    token = server.token(user, "user")
    with feed(server, token) as everything, feed(server, token, stream=other) as anothers:
        update(server, fresh("user"))
        update(server, user)
        heard = next(everything)
        assert server.records(heard["stream"])[0].owner == user
        server.command("token", user, "--revoke")
        update(server, user)
        assert (list(everything), list(anothers)) == ([], [])


@pytest.mark.parametrize(
    ("role", "kinds"), [("member", set()), ("agent", set()), ("service", {"ibbot", "rtagent", "preferences"})]
)
def test_a_role_with_the_board_hears_of_cards_and_of_nobodys_memoir_or_account(server, role, kinds):
    with feed(server, token_for(server, role)) as events:
        ok(server.post("/api/conversations", token=token_for(server, "user")))
        update(server, fresh("user"))
        card_id = BoardClient(server).create()
        earlier = takewhile(lambda event: event["stream"] != card_id, events)
        assert {event["stream"].partition("_")[0] for event in earlier} <= kinds


def test_a_server_listens_again_when_its_listening_connection_is_cut(shared_server):
    server = shared_server("postgres", scripted=True)
    listeners = "SELECT pid FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()"
    with psycopg.connect(server.database, autocommit=True) as admin, feed(server) as events:
        [cut] = admin.execute(listeners).fetchall()
        admin.execute("SELECT pg_terminate_backend(%s)", cut)
        operate(server, issue_token, fresh("missed"), "user")
        assert any(event["stream"].startswith("account") for event in events)
        assert eventually(lambda: set(admin.execute(listeners)) - {cut})


def test_a_last_event_id_that_is_no_position_is_refused(server):
    assert server.get("/api/events", headers={"Last-Event-ID": "yesterday"}).status_code == 400


def test_an_open_feed_ends_cleanly_when_the_server_stops(serve):
    ibbot = serve()
    with feed(ibbot) as events:
        ibbot.stop()
        assert list(events) == []
    assert "ERROR" not in ibbot.output

"""A server with more to do than it can queue."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg

from tests.api.helpers import refusal
from tests.support.programs import eventually
from tests.support.server import Ibbot, ibbot_with

APP = "https://app.example"


def test_past_the_bound_commands_are_refused_reads_go_on_and_what_was_queued_is_kept(serve):
    ibbot = serve(program=ibbot_with("store.bound", MAX_WAITING=5), IBBOT_CORS_ORIGINS=APP)
    ibbot.post("/api/kanban", {"title": "first"})
    with ThreadPoolExecutor(8) as clients, ibbot.storage() as storage:
        with storage.db.locked():
            sent = [clients.submit(ibbot.post, "/api/kanban", {"title": "queued"}) for _ in range(8)]
            eventually(lambda: sum(each.done() for each in sent) >= 3)
            from_a_page = ibbot.post("/api/kanban", {"title": "refused"}, None, {"Origin": APP})
            assert (refusal(from_a_page), from_a_page.headers["Retry-After"]) == ((503, "overloaded"), "1")
            assert from_a_page.headers["Access-Control-Allow-Origin"] == APP
            from_another = ibbot.post("/api/kanban", {"title": "refused"}, None, {"Origin": "https://other.example"})
            assert "Access-Control-Allow-Origin" not in from_another.headers
            assert {ibbot.get(path).status_code for path in ("/health/live", "/metrics", "/api/kanban")} == {200}
        accepted = {each.result().json()["id"] for each in sent if each.result().status_code == 200}
    assert accepted
    assert {card["id"] for card in ibbot.get("/api/kanban").json() if card["title"] != "first"} == accepted


def test_past_the_bound_reads_are_refused_and_commands_go_on(tmp_path, postgres):
    url, program = postgres.new_database(), ibbot_with("store.bound", MAX_WAITING=2)
    with Ibbot(tmp_path, url, program=program) as ibbot, ThreadPoolExecutor(3) as clients:
        ibbot.post("/ibbot/preferences/update", {"user_id": "u", "metadata": {"a": 1}})
        with psycopg.connect(url) as holder:
            holder.execute("LOCK TABLE cards")
            sent = [clients.submit(ibbot.get, "/api/kanban") for _ in range(3)]
            eventually(lambda: any(each.done() for each in sent))
            assert refusal(ibbot.get("/ibbot/skills")) == (503, "overloaded")
            assert ibbot.post("/ibbot/preferences/update", {"user_id": "u", "metadata": {"a": 2}}).status_code == 200
        assert sorted(each.result().status_code for each in sent) == [200, 200, 503]
        assert ibbot.get("/api/kanban").status_code == 200


def test_open_feeds_take_no_ones_place(serve):
    ibbot = serve(program=ibbot_with("store.bound", MAX_WAITING=2))
    with ExitStack() as feeds:
        for _ in range(20):
            feed = ibbot.http.stream("GET", "/api/events", headers={"Authorization": f"Bearer {ibbot.admin_token}"})
            assert feeds.enter_context(feed).status_code == 200
        for _ in range(10):
            assert ibbot.post("/api/kanban", {"title": "x"}).status_code == 200
            assert ibbot.get("/api/kanban").status_code == 200

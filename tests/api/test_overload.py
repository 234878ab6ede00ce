"""A server with more to do than it can queue."""

from concurrent.futures import ThreadPoolExecutor

from tests.api.helpers import refusal
from tests.support.programs import eventually
from tests.support.server import ibbot_with

APP = "https://app.example"


def test_past_the_bound_all_but_probes_is_refused_and_what_was_queued_is_kept(serve):
    ibbot = serve(program=ibbot_with("store.log", MAX_WAITING=5, STALL_SECONDS=60), IBBOT_CORS_ORIGINS=APP)
    ibbot.post("/api/kanban", {"title": "first"})
    with ThreadPoolExecutor(8) as clients, ibbot.storage() as storage:
        with storage.db.locked():
            sent = [clients.submit(ibbot.post, "/api/kanban", {"title": "queued"}) for _ in range(8)]
            eventually(lambda: sum(each.done() for each in sent) >= 3)
            read = eventually(lambda: (r := ibbot.get("/api/kanban")).status_code == 503 and r)
            assert (refusal(read), read.headers["Retry-After"]) == ((503, "overloaded"), "1")
            from_a_page = ibbot.post("/api/kanban", {"title": "refused"}, None, {"Origin": APP})
            assert refusal(from_a_page) == (503, "overloaded")
            assert from_a_page.headers["Access-Control-Allow-Origin"] == APP
            assert [ibbot.get(path).status_code for path in ("/health/live", "/metrics")] == [200, 200]
        accepted = {each.result().json()["id"] for each in sent if each.result().status_code == 200}
    assert accepted
    assert {card["id"] for card in ibbot.get("/api/kanban").json() if card["title"] != "first"} == accepted

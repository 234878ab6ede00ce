"""The settings that widen or narrow access."""

from collections import Counter

import pytest

from handlers.accounts.commands import grant, register
from handlers.accounts.passwords import hash_password
from tests.api.helpers import PASSWORD, UPDATE, at_once, fresh, listed, log_in, operate, refusal, token_for
from tests.support.narrator import Narrator
from tests.support.server import Ibbot, data

APP = "https://app.example"
DAILY = 5
PREFLIGHT = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,idempotency-key"}


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    settings = {"IBBOT_TRUST_LOCAL": "true", "IBBOT_CORS_ORIGINS": APP, "IBBOT_REGISTRATION": "closed"}
    with Ibbot(tmp_path_factory.mktemp("trusting"), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def limited(tmp_path_factory, new_database):
    with Ibbot(tmp_path_factory.mktemp("limited"), new_database(), IBBOT_USER_DAILY_REQUESTS=DAILY) as server:
        yield server


def test_a_trusted_local_client_is_a_service(trusting, user):
    task_id = trusting.submit("你好", user, token="")
    own_page = {"Origin": trusting.url, "Sec-Fetch-Site": "same-origin"}
    for headers in ({}, {"Host": f"localhost:{trusting.port}"}, {"Host": "[::1]"}, own_page):
        assert data(trusting.get("/ibbot/task", "", headers, task_id=task_id))["user_id"] == user
    assert "directories" in data(trusting.get("/ibbot/status", ""))
    assert trusting.task(trusting.execute("x", [], user, token=""))["user_id"] == user
    assert trusting.post("/api/kanban", {"title": "买菜"}, "").status_code == 200
    for path in ("/api/auth/me", "/api/chapters", "/api/audit/events", "/metrics"):
        assert refusal(trusting.get(path, "")) == (401, "missing_token")


@pytest.mark.parametrize(
    "header",
    [
        *(f"Origin: {origin}" for origin in ("null", APP, "https://other.example", "http://127.0.0.1:1")),
        *(f"Host: {host}" for host in ("other.example", "127.0.0.1.other.example", "localhost.example", "[", "")),
        *(f"{name}: 127.0.0.1" for name in ("X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "X-Client-IP")),
        *("Forwarded: for=127.0.0.1", "Via: 1.1 proxy", "X-Forwarded-Proto: https", "CF-Connecting-IP: 192.0.2.1"),
        *("Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"),
    ],
)
def test_trust_never_covers_a_web_page_or_a_proxy(trusting, header):
    headers = dict([header.split(": ")])
    assert refusal(trusting.get("/ibbot/status", "", headers)) == (401, "missing_token")
    assert refusal(trusting.post(UPDATE, {"user_id": "u"}, "", headers)) == (401, "missing_token")


def test_a_local_client_that_sends_a_token_is_held_to_it(trusting):
    assert refusal(trusting.get("/ibbot/status", "ibb_revoked")) == (401, "invalid_token")
    assert refusal(trusting.get("/ibbot/status", token_for(trusting, "agent"))) == (403, "forbidden")


def test_a_listed_origin_may_send_a_token_and_read_replies_and_errors(trusting):
    asked = trusting.request("OPTIONS", "/ibbot/process", "", {"Origin": APP} | PREFLIGHT)
    assert "authorization, idempotency-key" in asked.headers["Access-Control-Allow-Headers"]
    replies = [asked, *(trusting.get("/ibbot/status", token, {"Origin": APP}) for token in (None, ""))]
    assert [reply.status_code for reply in replies] == [204, 200, 401]
    for reply in replies:
        assert reply.headers["Access-Control-Allow-Origin"] == APP
        assert "Access-Control-Allow-Credentials" not in reply.headers


def test_no_other_origin_is_allowed(trusting, server):
    lookalikes = (f"{APP}.other.example", "https://appxexample", "http://app.example", "null")
    for asked, origin in [(server, APP), *((trusting, origin) for origin in lookalikes)]:
        for method in ("OPTIONS", "GET"):
            reply = asked.request(method, "/ibbot/status", headers={"Origin": origin} | PREFLIGHT)
            assert "Access-Control-Allow-Origin" not in reply.headers


def test_closed_registration_still_lets_accounts_log_in(trusting):
    phone = fresh("135")
    response = trusting.post("/api/auth/register", {"phone": phone, "password": PASSWORD}, token="")
    assert refusal(response) == (403, "registration_closed")
    operate(trusting, register, phone, "", hash_password(PASSWORD))
    assert log_in(trusting, phone).status_code == 200


def test_the_daily_limit_is_exact_under_concurrent_requests(limited, user):
    token, body = token_for(limited, "user", user), {"user_id": user, "input": "你好", "instruction": "x"}
    replies = at_once(20, lambda n: limited.post(("/ibbot/process", "/rtagent/task/execute")[n % 2], body, token))
    refused = [reply for reply in replies if reply.status_code != 200]
    assert Counter(map(refusal, refused)) == {(429, "daily_limit"): 20 - DAILY}
    assert 0 < int(refused[0].headers["Retry-After"]) <= 86401
    assert sum(listed(limited, user, task_type=kind)["total"] for kind in ("ibbot_task", "rtagent_task")) == DAILY
    assert limited.post(UPDATE, {"user_id": user}, token).status_code == 200


def test_messages_to_the_interviewer_share_the_daily_limit(limited):
    narrator = Narrator(limited)
    for _ in range(DAILY - 1):
        limited.submit("你好", narrator.user_id, narrator.token)
    with narrator.connect() as socket:
        for text in ("第一句", "第二句"):
            socket.send("text", text=text)
        while (frame := socket.receive())["type"] != "error":
            pass
    assert (frame["data"]["code"], len(narrator.messages("user"))) == ("daily_limit", 1)


def test_refusals_and_repeats_cost_nothing_and_a_member_has_no_limit(limited):
    phone = fresh("135")
    account = limited.post("/api/auth/register", {"phone": phone, "password": PASSWORD}).json()

    def send(key, user_id=account["user_id"]):
        body = {"user_id": user_id, "input": "你好"}
        return limited.post("/ibbot/process", body, account["access_token"], {"Idempotency-Key": str(key)}).status_code

    assert send("refused", "another") == 403
    assert [send(key) for key in (0, *range(DAILY), 0, DAILY)] == [200] * (DAILY + 2) + [429]
    operate(limited, grant, phone, "member")
    assert send(DAILY) == 200

"""Registering, logging in, and how a login ends."""

import time
from collections import Counter

import jwt
import pytest
from msgspec.structs import replace

from domain.errors import TooMany
from domain.moments import seconds_between, shifted
from handlers.accounts import commands
from handlers.accounts.passwords import hash_password
from handlers.accounts.throttle import PER_ACCOUNT, PER_ADDRESS, WINDOW_SECONDS, LoginThrottle
from projections import accounts
from store import clock
from store.refresh_tokens import REFRESH_TOKENS
from tests.api.helpers import PASSWORD, UPDATE, Like, at_once, fresh, log_in, operate, refusal, register, token_for

ENDED = [(401, "invalid_token")] * 2


def refresh(server, tokens):
    return server.post("/api/auth/refresh", {"refresh_token": tokens["refresh_token"]}, token="")


def write_then_read(server, token, user_id):
    """The command goes first, because a read would make the server look at the account again."""
    replies = server.post(UPDATE, {"user_id": user_id}, token), server.get("/ibbot/preferences", token, user_id=user_id)
    return [200 if reply.status_code == 200 else refusal(reply) for reply in replies]


def use(server, tokens):
    return write_then_read(server, tokens["access_token"], tokens["user_id"])


def test_registering_logs_in_as_a_user_for_an_hour(each_server):
    account = register(each_server, nickname=" 老王 ")
    me = each_server.get("/api/auth/me", account["access_token"])
    assert me.json() == {"user_id": account["user_id"], "role": "user", "phone": account["phone"], "nickname": "老王"}
    claims = jwt.decode(account["access_token"], options={"verify_signature": False})
    assert claims["exp"] - claims["iat"] == account["expires_in"] == 3600
    assert (use(each_server, account), list(each_server.http.cookies)) == ([200, 200], [])


def test_a_phone_number_registers_once_however_it_is_typed(each_server):
    phone = fresh("138")
    typed = [phone, f"+86 {phone}", f"{phone[:3]}-{phone[3:]}", phone.replace("1", "１")]
    replies = at_once(4, lambda n: each_server.post("/api/auth/register", {"phone": typed[n], "password": PASSWORD}))
    assert [refusal(reply) for reply in replies if reply.status_code != 200] == [(409, "phone_taken")] * 3
    assert len({log_in(each_server, number).json()["user_id"] for number in typed}) == 1


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"phone": "me"}, "bad_phone"),
        ({"password": "x" * 7}, "bad_password"),
        ({"password": "x" * 129}, "bad_password"),
    ],
)
def test_registering_needs_a_phone_number_and_a_password_of_fair_length(server, change, code):
    body = {"phone": fresh("138"), "password": PASSWORD} | change
    assert refusal(server.post("/api/auth/register", body)) == (400, code)


def test_nobody_chooses_their_own_role_or_user_id(server):
    me = server.get("/api/auth/me", register(server, role="admin", user_id="user123")["access_token"]).json()
    assert (me["role"], me["user_id"]) == ("user", Like("u_[0-9a-f]{16}"))


def test_an_unknown_phone_is_answered_like_a_wrong_password(server):
    wrong, unknown = log_in(server, register(server)["phone"], "not it"), log_in(server, fresh("137"), "")
    assert (refusal(wrong), wrong.text) == ((401, "wrong_password"), unknown.text)


def test_a_refresh_token_rotates_with_a_minute_of_grace(each_server):
    def stored(tokens):
        with each_server.storage() as storage:
            return REFRESH_TOKENS.get(storage.db, commands.token_hash(tokens["refresh_token"]))

    old = register(each_server)
    new = refresh(each_server, old).json()
    spent = stored(old)
    assert seconds_between(clock.now(), spent.expires_at) == pytest.approx(55, abs=5)
    assert seconds_between(clock.now(), stored(new).expires_at) == pytest.approx(30 * 86400, abs=10)
    assert use(each_server, new) == use(each_server, refresh(each_server, old).json()) == [200, 200]
    assert stored(old) == spent

    a_minute_older = replace(spent, expires_at=shifted(spent.expires_at, -60))
    operate(each_server, lambda tx: tx.also_write(lambda db: db.change(REFRESH_TOKENS, [a_minute_older])))
    assert refusal(refresh(each_server, old)) == (401, "invalid_token")
    assert refresh(each_server, new).status_code == 200


def test_only_a_live_access_token_with_our_signature_is_accepted(server):
    account, key = register(server), jwt.Key.from_secret((server.folder / "data/secret.key").read_text().strip())
    claims = jwt.decode(account["access_token"], key)
    assert write_then_read(server, jwt.encode(claims, key), account["user_id"]) == [200, 200]
    expired = jwt.encode(claims | {"exp": int(time.time()) - 10}, key)
    forged = jwt.encode(claims, jwt.Key.from_secret("x" * 32))
    for token in (expired, forged, jwt.encode(claims, None, "none"), account["refresh_token"]):
        assert write_then_read(server, token, account["user_id"]) == ENDED
    assert refusal(refresh(server, {"refresh_token": account["refresh_token"][::-1]})) == (401, "invalid_token")


def test_logging_out_ends_all_tokens_of_that_login_and_no_other(each_server):
    first = register(each_server)
    renewed, other_device = refresh(each_server, first).json(), log_in(each_server, first["phone"]).json()
    assert use(each_server, first) == [200, 200]
    assert each_server.post("/api/auth/logout", token=renewed["access_token"]).json() == {"logged_out": True}
    assert use(each_server, first) == use(each_server, renewed) == ENDED
    assert [refusal(refresh(each_server, tokens)) for tokens in (first, renewed)] == ENDED
    assert use(each_server, other_device) == [200, 200]


def test_revoking_a_token_acts_at_once(each_server, user):
    token = each_server.token(user, "service")
    assert write_then_read(each_server, token, user) == [200, 200]
    assert each_server.command("token", user, "--revoke").returncode == 0
    assert write_then_read(each_server, token, user) == ENDED


def test_a_granted_role_acts_at_once_on_tokens_already_given(each_server, user):
    account = register(each_server)
    token, phone = account["access_token"], account["phone"]
    assert write_then_read(each_server, token, user) == [(403, "task_forbidden")] * 2
    assert each_server.command("grant", phone, "service").returncode == 0
    assert write_then_read(each_server, token, user) == [200, 200]
    operate(each_server, commands.grant, phone, "auditor")
    assert write_then_read(each_server, token, user) == [(403, "forbidden")] * 2
    operate(each_server, commands.grant, phone, "admin")
    assert write_then_read(each_server, token, user) == [200, 200]


def test_a_new_password_ends_every_login_at_once(each_server):
    account = register(each_server)
    assert use(each_server, account) == [200, 200]
    assert each_server.command("passwd", account["phone"], stdin="another password\n").returncode == 0
    assert use(each_server, account) == ENDED
    assert refusal(refresh(each_server, account)) == (401, "invalid_token")
    assert refusal(log_in(each_server, account["phone"])) == (401, "wrong_password")
    assert use(each_server, log_in(each_server, account["phone"], "another password").json()) == [200, 200]


def test_guesses_at_one_account_are_throttled_until_it_has_a_new_password(server):
    phone = register(server)["phone"]
    guesses = at_once(PER_ACCOUNT + 5, lambda n: refusal(log_in(server, phone, "guess", f"192.0.2.{n}")))
    assert Counter(guesses) == {(401, "wrong_password"): PER_ACCOUNT, (429, "too_many_logins"): 5}
    assert 0 < int(log_in(server, phone).headers["Retry-After"]) <= WINDOW_SECONDS
    operate(server, commands.reset_password, phone, hash_password(PASSWORD))
    assert log_in(server, phone).status_code == 200


def test_guesses_from_one_address_are_throttled_and_others_are_not(server):
    phone, address = register(server)["phone"], "198.51.100.1"
    guesses = at_once(PER_ADDRESS + 2, lambda n: log_in(server, f"1360000{n:04}", "guess", address).status_code)
    assert Counter(guesses) == {401: PER_ADDRESS, 429: 2}
    assert (log_in(server, phone, address=address).status_code, log_in(server, phone).status_code) == (429, 200)


def test_right_passwords_sent_together_are_never_throttled(server):
    phone = register(server)["phone"]
    assert set(at_once(2 * PER_ACCOUNT, lambda _: log_in(server, phone).status_code)) == {200}


def test_failures_are_forgotten_five_minutes_after_the_first_however_busy_the_address():
    now = 0
    throttle = LoginThrottle(lambda: now)
    for slip in range(3 * PER_ADDRESS):
        now += WINDOW_SECONDS / 3
        throttle.admit(f"typo {slip}", "office")
    now += WINDOW_SECONDS
    for _ in range(PER_ACCOUNT):
        throttle.admit("guessed", "office")
        now += 10
    with pytest.raises(TooMany) as refused:
        throttle.admit("guessed", "office")
    assert refused.value.details["retry_after"] == WINDOW_SECONDS - 10 * PER_ACCOUNT


def test_no_password_token_or_hash_is_shown_and_the_log_holds_only_hashes(server):
    account, api_token = register(server), token_for(server, "admin")
    tokens = [account["access_token"], account["refresh_token"], api_token]
    with server.storage() as storage:
        password_hash = accounts.by_key(storage.db, f"phone:{account['phone']}").password_hash
    replies = [
        *(server.get(path, token) for path in ("/api/auth/me", "/ibbot/status", "/absent") for token in tokens),
        server.post("/api/auth/login", {"phone": [PASSWORD], "password": PASSWORD}),
        server.post("/api/auth/login", {"phone": account["phone"], "password": PASSWORD * 20}),
        server.request("POST", "/api/auth/login", content=f'{{"password": "{PASSWORD}'),
        server.post("/api/auth/refresh", {"refresh_token": account["access_token"]}),
        server.get(f"/ibbot/tasks?token={api_token}"),
    ]
    secrets = [PASSWORD, *tokens, server.admin_token, (server.folder / "data/secret.key").read_text().strip()]
    shown = server.output + "".join(reply.text for reply in replies)
    assert not [s for s in (*secrets, password_hash, *map(commands.token_hash, tokens)) if s in shown]
    assert not [secret for secret in secrets if secret in repr(server.records())]
    assert password_hash.startswith("$argon2id$")

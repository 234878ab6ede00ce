from functools import reduce

import pytest

from domain.access import Caller
from domain.account import (
    REFRESH_SECONDS,
    Account,
    ApiToken,
    LoggedOut,
    Login,
    PasswordReset,
    Registered,
    RoleGranted,
    TokenIssued,
    TokensRevoked,
    caller_of,
)
from domain.errors import Unauthenticated
from domain.moments import shifted

NOW = "2024-01-01T12:00:00.000Z"
REGISTERED = Registered("13800000000", "", "hash")
PHONE, LAPTOP = Login("account", "phone", 0), Login("account", "laptop", 0)


def after(*events):
    return reduce(lambda account, event: account.evolve(event, NOW), events, Account(id="account", owner="me"))


def test_a_login_has_the_role_that_its_account_has_now():
    assert caller_of(after(REGISTERED), PHONE) == Caller("account", "me", "user")
    assert caller_of(after(REGISTERED, RoleGranted("member")), PHONE).role == "member"


@pytest.mark.parametrize(
    ("account", "credential"),
    [
        (None, PHONE),
        (after(REGISTERED, LoggedOut("phone")), PHONE),
        (after(REGISTERED, LoggedOut("phone"), PasswordReset("new")), PHONE),
        (after(REGISTERED, PasswordReset("new")), LAPTOP),
        (after(TokenIssued("a", "admin")), ApiToken("account", "b")),
        (after(TokenIssued("a", "admin"), TokensRevoked(), TokenIssued("b", "admin")), ApiToken("account", "a")),
    ],
)
def test_a_credential_that_has_ended_stands_for_nobody(account, credential):
    with pytest.raises(Unauthenticated):
        caller_of(account, credential)


def test_a_logout_is_remembered_for_as_long_as_its_refresh_token_could_last():
    account = after(REGISTERED, LoggedOut("phone"))
    sooner, later = (account.evolve(LoggedOut("laptop"), shifted(NOW, REFRESH_SECONDS + gap)) for gap in (-1, 1))
    assert (set(sooner.ended_logins), set(later.ended_logins)) == ({"phone", "laptop"}, {"laptop"})


def test_each_token_of_a_name_keeps_its_own_role_and_an_agent_has_a_reserved_user_id():
    account = after(TokenIssued("a", "auditor"), TokenIssued("b", "agent"))
    assert caller_of(account, ApiToken("account", "a")) == Caller("account", "me", "auditor")
    assert caller_of(account, ApiToken("account", "b")) == Caller("account", "agent:me", "agent")


def test_a_revoked_token_no_longer_finds_its_account():
    assert after(TokenIssued("a", "admin")).keys() == ("name:me", "token:a")
    assert after(TokenIssued("a", "admin"), TokensRevoked()).keys() == ("name:me",)

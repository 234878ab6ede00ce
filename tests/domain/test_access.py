from typing import get_args

import pytest

from domain.access import Caller, Right, Role
from domain.allowance import Allowance, allowance_key, spend
from domain.errors import Forbidden, TooMany

HOLDERS = {
    Right.SIGNED_IN: "user member service agent auditor admin",
    Right.TASKS: "user member service admin",
    Right.ANY_USER: "service admin",
    Right.OUTWARD_TOOLS: "member service admin",
    Right.STATUS: "user member service auditor admin",
    Right.AUDIT: "auditor admin",
    Right.BOARD: "member service agent admin",
    Right.MEMOIR: "user member admin",
}


def caller(role):
    return Caller("account", "me", role)


@pytest.mark.parametrize("right", Right)
def test_each_right_belongs_to_exactly_these_roles(right):
    assert [role for role in get_args(Role) if caller(role).may(right)] == HOLDERS[right].split()


@pytest.mark.parametrize("role", ["user", "member", "agent", "auditor"])
@pytest.mark.parametrize("owner", ["another", "ME", None])
def test_what_is_not_ones_own_is_refused(role, owner):
    with pytest.raises(Forbidden):
        caller(role).require_access_to(owner)


def test_even_an_admin_only_reads_what_belongs_to_an_agent():
    caller("admin").require_access_to("agent:writer")
    with pytest.raises(Forbidden, match="belong to agents"):
        caller("admin").require_to_act_for("agent:writer")


def test_an_allowance_is_spent_until_midnight_utc():
    evening = "2024-01-01T23:59:00.000Z"
    assert len(spend(Allowance(id="a", owner="me", spent=1), 2, evening)) == 1
    with pytest.raises(TooMany) as refused:
        spend(Allowance(id="a", owner="me", spent=2), 2, evening)
    assert refused.value.details["retry_after"] == 61
    assert allowance_key("me", evening) != allowance_key("me", "2024-01-02T00:00:00.000Z")

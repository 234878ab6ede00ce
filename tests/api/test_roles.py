"""Who may call what."""

from typing import get_args

import pytest
from litestar import get

from api.description import describe
from domain.access import Role
from tests.api.helpers import UPDATE, fresh, listed, refusal, register, token_for
from tests.support.server import data

TASKS = {"user", "member", "service", "admin"}
ALLOWED = {
    ("POST", "/ibbot/process"): TASKS,
    ("POST", "/rtagent/task/execute"): TASKS,
    ("POST", "/ibbot/task/cancel"): TASKS,
    ("GET", "/ibbot/task"): TASKS,
    ("GET", "/ibbot/tasks"): TASKS,
    ("GET", "/ibbot/skills"): TASKS,
    ("GET", "/ibbot/preferences"): TASKS,
    ("POST", UPDATE): TASKS,
    ("GET", "/ibbot/status"): TASKS | {"auditor"},
    ("GET", "/api/auth/me"): set(get_args(Role)),
    ("POST", "/api/auth/logout"): set(get_args(Role)),
}
BOARD, MEMOIR = {"member", "service", "agent", "admin"}, {"user", "member", "admin"}
OTHERS = {
    "/ibbot/task/answer": TASKS,
    "/api/events": set(get_args(Role)),
    **dict.fromkeys(["/api/kanban", "/api/agents"], BOARD),
    **dict.fromkeys(["/api/conversations", "/api/chapters", "/api/passages", "/api/memoir-state", "/api/book"], MEMOIR),
    **dict.fromkeys(["/api/audit", "/metrics"], frozenset(["auditor", "admin"])),
}
PUBLIC = {"/api/auth/register", "/api/auth/login", "/api/auth/refresh", "/health/live", "/health/ready"}
PERSONAL = [route for route, roles in ALLOWED.items() if roles == TASKS and route[1] != "/ibbot/skills"]


def ask(server, method, path, token, user_id="user123", task_id="absent"):
    fields = {"user_id": user_id, "task_id": task_id, "input": "你好", "instruction": "x"}
    return server.request(method, path, token, **{"params" if method == "GET" else "json": fields})


def test_the_table_here_covers_every_route(server):
    paths = server.get("/schema/openapi.json").json()["paths"]
    routes = {(method.upper(), path): about for path in paths for method, about in paths[path].items()}
    guarded = {route for route, about in routes.items() if about.get("security")}
    assert {route for route in guarded if not route[1].startswith(tuple(OTHERS))} == set(ALLOWED)
    assert {path for (_, path), about in routes.items() if not about.get("security")} == PUBLIC


@pytest.mark.parametrize("role", get_args(Role))
def test_each_role_reaches_the_board_memoirs_and_audit_only_as_the_table_says(server, role):
    token = token_for(server, role, fresh(role))
    for path, methods in server.get("/schema/openapi.json").json()["paths"].items():
        roles = next((roles for start, roles in OTHERS.items() if path.startswith(start)), None)
        for method in methods if roles else ():
            response = server.request(method, path, token, {"Last-Event-ID": "or the feed would never end"})
            assert (response.status_code == 403) == (role not in roles), (method, path)
            assert server.request(method, path, "").status_code == 401


def test_a_route_that_names_no_right_is_refused_at_start():
    @get("/forgotten")
    async def forgotten() -> None: ...

    with pytest.raises(TypeError, match="/forgotten must name the right"):
        describe(forgotten)


@pytest.mark.parametrize("role", get_args(Role))
def test_each_role_reaches_its_own_routes_and_no_others(server, role):
    name = fresh(role)
    token, task_id = token_for(server, role, name), server.ended(server.submit("你好", name))["task_id"]
    otherwise = {"/ibbot/task/cancel": "task_ended", "/api/auth/logout": "not_a_login"}
    for (method, path), roles in ALLOWED.items():
        response = ask(server, method, path, token, name, task_id)
        if role in roles:
            assert response.json().get("code") == otherwise.get(path), path
        else:
            assert refusal(response) == (403, "forbidden"), path


@pytest.mark.parametrize(
    ("token", "code"), [("", "missing_token"), ("ibb_guess", "invalid_token"), ("a.b.c", "invalid_token")]
)
def test_every_route_that_is_not_public_needs_a_valid_token(server, token, code):
    for method, path in ALLOWED:
        response = ask(server, method, path, token)
        assert (refusal(response), response.headers["WWW-Authenticate"]) == ((401, code), "Bearer"), path


def test_a_token_counts_only_as_a_bearer_header(server):
    token = server.admin_token
    assert server.get("/ibbot/status", "", {"Authorization": f"bearer  {token}"}).status_code == 200
    for headers in ({"Authorization": f"Basic {token}"}, {"Authorization": token}, {"Cookie": f"token={token}"}):
        assert refusal(server.get("/ibbot/status", "", headers)) == (401, "missing_token")


@pytest.mark.parametrize("role", ["user", "member"])
def test_a_user_or_member_reaches_nothing_of_another_user(server, role, user):
    name = fresh(role)
    token, task = token_for(server, role, name), server.ended(server.submit("帮我创建一个网站", user))
    for method, path in PERSONAL:
        assert refusal(ask(server, method, path, token, user, task["task_id"])) == (403, "task_forbidden"), path
    for task_id in (task["task_id"], task["rtagent_task_id"]):
        for claimed in ("", name):
            for method, path in (("GET", "/ibbot/task"), ("POST", "/ibbot/task/cancel")):
                assert refusal(ask(server, method, path, token, claimed, task_id)) == (403, "task_forbidden")
    assert listed(server, user)["total"] == 1


def test_a_service_acts_for_anyone_but_an_agent(server, user):
    token = token_for(server, "service")
    assert data(server.get("/ibbot/task", token, task_id=server.submit("你好", user, token)))["user_id"] == user
    for path in ("/ibbot/process", "/rtagent/task/execute", UPDATE):
        assert refusal(ask(server, "POST", path, token, "agent:writer")) == (403, "reserved_user_id")


def test_only_the_runs_of_trusted_roles_may_have_outward_tools(server):
    account = register(server)
    own = server.execute("x", [], account["user_id"], account["access_token"])
    by_admin = server.execute("x", [], account["user_id"])
    assert [server.records(run)[0].event.outward for run in (own, by_admin)] == [False, True]


def test_a_skills_script_runs_for_a_user_who_has_no_outward_tools(server):
    account = register(server)
    task = server.ended(server.submit("帮我创建一个网站", account["user_id"], account["access_token"]))
    assert (task["status"], task["result"]["files"][0]["name"]) == ("skill_completed", "index.html")

"""What all routes have in common: errors, languages, bodies, health and the description."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.helpers import UPDATE, post_bytes, refusal, send_and_hang_up
from tests.support.postgres import Postgres
from tests.support.programs import eventually
from tests.support.server import data

EXECUTE = "/rtagent/task/execute"


@pytest.mark.parametrize("path", ["/console/absent.js", "/ibbot/absent", "/api/auth", "/schema/absent", "/files/a"])
def test_an_unknown_address_is_an_error_like_any_other(server, path):
    assert refusal(server.get(path)) == (404, "not_found")


def test_a_wrong_method_names_the_right_one(server):
    response = server.get("/ibbot/process")
    assert (refusal(response), "POST" in response.headers["Allow"]) == ((405, "method_not_allowed"), True)


@pytest.mark.parametrize("empty", [{}, {"user_id": ""}, {"user_id": None}, {"user_id": " \u3000\n"}])
def test_a_required_field_that_is_empty_gets_the_message_of_its_route(server, empty):
    body = {"input": "x", "instruction": "x"} | empty
    codes = {"/ibbot/process": "missing_input", EXECUTE: "missing_instruction", UPDATE: "missing_user_id"}
    for path, code in (codes | {"/ibbot/task/cancel": "missing_task_id"}).items():
        assert refusal(server.post(path, body)) == refusal(post_bytes(server, path, b"")) == (400, code)
    for path in ("/ibbot/tasks", "/ibbot/preferences"):
        assert refusal(server.get(path, **empty)) == (400, "missing_user_id")


def test_any_other_fault_names_its_own_field(server):
    body = {"user_id": "u", "instruction": "x"}
    for response, words in [
        (server.post(EXECUTE, body | {"user_id": 7}), "user_id: Expected `str`"),
        (server.post(EXECUTE, body | {"skills": [None]}), "skills[0]"),
        (server.post(EXECUTE, body | {"skills": [""]}), "skills[0]"),
        (server.post(EXECUTE, [body]), "Expected `object`"),
        (server.get("/ibbot/tasks", user_id="u", status="Missing required"), "status"),
        (server.post("/api/auth/login", {"phone": "13800000000"}), "`password`"),
        (server.post("/api/auth/login"), "`phone`"),
    ]:
        assert refusal(response) == (400, "invalid_request")
        assert words in response.json()["msg"]


def test_null_stands_for_an_optional_field_left_out(server):
    run_id = data(server.post(EXECUTE, {"user_id": "u", "instruction": "x", "skills": None, "s_id": None}))["task_id"]
    assert (server.task(run_id)["skills"], server.task(run_id)["s_id"]) == ([], None)


@pytest.mark.parametrize("body", [b"{", b"user_id=u", b'{"user_id": "u"} x', '{"user_id": "张"}'.encode("gbk")])
def test_a_body_that_is_not_json_in_utf8_is_refused(server, body):
    assert refusal(post_bytes(server, UPDATE, body)) == (400, "invalid_json")


@pytest.mark.parametrize(
    "content_type",
    [
        "",
        "text/plain; charset=gbk",
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "application/x-msgpack",
    ],
)
def test_json_is_read_whatever_its_content_type_and_after_a_byte_order_mark(server, content_type):
    for encoding in ("utf-8", "utf-8-sig"):
        body = '{"user_id": "张三"}'.encode(encoding)
        assert data(post_bytes(server, UPDATE, body, **{"Content-Type": content_type}))["user_id"] == "张三"


@pytest.mark.parametrize(
    ("accepted", "in_english"),
    [
        *((accepted, True) for accepted in ("en", "EN-us,en;q=0.9,zh;q=0.8", "zh;q=0.3, en;q=0.7", "de, en;q=0.5")),
        *((accepted, False) for accepted in ("", "*", "fr", "zh-CN,zh;q=0.9,en;q=0.8", "en;q=0", "zh, en", ";q=x,")),
    ],
)
def test_messages_are_chinese_unless_english_is_preferred(server, accepted, in_english):
    headers = {"Accept-Language": accepted}
    replies = (
        server.get("/ibbot/task", None, headers, task_id="x"),
        server.post(UPDATE, {"user_id": "u"}, None, headers),
    )
    expected = ["The task does not exist", "Preferences updated"] if in_english else ["任务不存在", "用户偏好已更新"]
    assert [reply.json()["msg"] for reply in replies] == expected


@pytest.mark.parametrize("host", ["[", "a:b", "a:99999", ""])
def test_a_malformed_host_does_not_turn_a_refusal_into_a_failure(server, host):
    assert refusal(server.get("/ibbot/tasks", None, {"Host": host})) == (400, "missing_user_id")
    assert refusal(server.post("/api/auth/login", {}, "", {"Host": host})) == (400, "invalid_request")


def test_a_client_that_hangs_up_in_mid_body_is_not_logged_as_a_failure(server):
    before = server.output
    send_and_hang_up(server, ["POST /api/auth/login HTTP/1.1", "Host: localhost", "Content-Length: 99"], {})
    data(server.post(UPDATE, {"user_id": "u"}))
    assert server.output == before


@pytest.mark.parametrize("path", ["/health/live", "/health/ready"])
def test_health_needs_no_token(each_server, path):
    assert each_server.get(path, token="").json() == {"status": "ok"}
    assert each_server.request("HEAD", path, token="").status_code == 200


def test_without_its_database_a_server_is_live_but_not_ready(serve):
    with Postgres() as cluster:
        server = serve(cluster.new_database())
        cluster.stop()
        for response in (server.get("/health/ready"), server.post(UPDATE, {"user_id": "u"})):
            assert (refusal(response), response.headers["Retry-After"]) == ((503, "database_unavailable"), "1")
        assert server.get("/health/live").status_code == 200
        cluster.start()
        assert eventually(lambda: server.get("/health/ready").status_code == 200)
        server.stop()


def test_the_description_is_public_and_gives_limits_and_errors(server):
    description = server.get("/schema/openapi.json", token="").json()
    operations = [about for path in description["paths"].values() for about in path.values()]
    assert description["components"]["schemas"]["Ask"]["properties"]["input"]["maxLength"] == 100_000
    assert len({about["operationId"] for about in operations}) == len(operations)
    for about in operations:
        assert about["description"]
        assert "schemas/Error" in json.dumps(about["responses"]["400"])


def test_generated_requests_find_no_failure_and_no_reply_outside_its_schema(serve, tmp_path):
    server = serve()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/schema/openapi.json"]
    command += ["--checks", checks, "--seed", "1", "--max-examples", "12", "--phases", "fuzzing"]
    command += ["--header", f"Authorization: Bearer {server.admin_token}", "--generation-database", "none"]
    command += ["--suppress-health-check", "all", "--exclude-path", "/api/events"]  # a feed never ends
    done = subprocess.run(command, cwd=tmp_path, env=server.environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in server.output

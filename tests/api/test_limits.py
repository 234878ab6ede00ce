"""Each limit at its edge and past it, and text that cannot be stored."""

import json
from functools import reduce

import pytest

from tests.api.helpers import UPDATE, Like, post_bytes, preferences, refusal
from tests.support.model import call
from tests.support.programs import require
from tests.support.server import data

MIB = 1024 * 1024
INVALID = (400, "invalid_request")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_be_one_mebibyte(server, chunked):
    def send(size):
        body = b'{"user_id": "u"}'.ljust(size)
        return post_bytes(server, UPDATE, (body[at : at + 9999] for at in range(0, size, 9999)) if chunked else body)

    assert (send(MIB).status_code, refusal(send(MIB + 1))) == (200, (413, "body_too_large"))


@pytest.mark.parametrize(
    ("path", "field", "limit"),
    [
        ("/ibbot/process", "input", 100_000),
        ("/ibbot/process", "user_id", 128),
        ("/ibbot/process", "s_id", 128),
        ("/rtagent/task/execute", "instruction", 100_000),
        ("/rtagent/task/execute", "s_id", 128),
        (UPDATE, "address", 100_000),
        (UPDATE, "user_id", 128),
        ("/api/kanban", "body", 100_000),
    ],
)
def test_texts_and_ids_are_limited_in_characters(server, user, path, field, limit):
    body = {"user_id": user, "input": "你好", "instruction": "x", "title": "x"}
    assert server.post(path, body | {field: "长" * limit}).status_code == 200
    refused = server.post(path, body | {field: "长" * (limit + 1)})
    assert (refusal(refused), field in refused.json()["msg"]) == (INVALID, True)


def test_the_longest_ids_fit_in_every_index(each_server, model):
    model.answers("run", "Done.")
    name = "".join(chr(0x20000 + 97 * n) for n in range(128))
    assert each_server.ended(each_server.execute("x", user_id=name, s_id=name))["status"] == "completed"
    assert data(each_server.get("/ibbot/tasks", user_id=name, s_id=name))["total"] == 1


@pytest.mark.parametrize(
    ("field", "edge", "past"),
    [
        ("user_id", "x" * 128, "x" * 129),
        ("s_id", "x" * 128, "x" * 129),
        ("limit", 500, 501),
        ("limit", 1, 0),
        ("offset", 0, -1),
        ("offset", 2**31, 2**63),
        ("limit", 1, "9" * 5000),
        ("limit", 1, "1.5"),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_query_is_limited_too(each_server, field, edge, past):
    within, beyond = (each_server.get("/ibbot/tasks", **{"user_id": "u", field: value}) for value in (edge, past))
    assert (within.status_code, refusal(beyond)) == (200, INVALID)


def test_every_list_under_api_is_counted_and_its_page_is_500_rows_at_most_and_by_default(server):
    paths = server.get("/schema/openapi.json").json()["paths"]
    trace = f"/api/audit/trace/{server.submit('你好')}"
    for path in ("/api/kanban", "/api/agents", "/api/conversations", "/api/chapters", "/api/audit/events", trace):
        described = paths[path.replace(trace, "/api/audit/trace/{stream}")]["get"]["parameters"]
        assert [given["schema"]["default"] for given in described if given["name"] == "limit"] == [500]
        beyond_the_end = server.get(path, limit=500, offset=10**6)
        assert (beyond_the_end.json(), beyond_the_end.headers["X-Total-Count"].isdigit()) == ([], True)
        assert refusal(server.get(path, limit=501)) == INVALID


def test_an_idempotency_key_is_as_long_as_an_id(server):
    within, beyond = (server.post(UPDATE, {"user_id": "u"}, None, {"Idempotency-Key": "k" * n}) for n in (128, 129))
    assert (within.status_code, refusal(beyond)) == (200, INVALID)


@pytest.mark.parametrize("wrap", [lambda inner: {"a": inner}, lambda inner: [inner]], ids=["objects", "arrays"])
def test_metadata_may_be_eight_levels_deep(server, user, wrap):
    seven = reduce(lambda inner, _: wrap(inner), range(7), 1)
    assert server.post(UPDATE, {"user_id": user, "metadata": {"a": seven}}).status_code == 200
    assert refusal(server.post(UPDATE, {"user_id": user, "metadata": {"a": wrap(seven)}})) == (400, "metadata_too_deep")


def test_metadata_is_limited_in_each_text_and_in_all(server, user):
    def update(metadata):
        return server.post(UPDATE, {"user_id": user, "metadata": metadata})

    assert refusal(update({"a": ["x" * 100_001]})) == refusal(update({"x" * 100_001: 1})) == (400, "text_too_long")
    data(update(dict.fromkeys("abcdefghij", "x" * 100_000)))
    assert refusal(update({"k": "x" * 100_000})) == (413, "metadata_too_large")
    assert update({"a": None, "k": "x" * 100_000}).status_code == 200


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "deep"}])
def test_nesting_of_any_depth_is_refused(server, headers):
    for depth in (*range(900, 1001, 4), 400_000):
        body = f'{{"user_id": "u", "metadata": {{"a": {"[" * depth}{"]" * depth}}}}}'
        assert refusal(post_bytes(server, UPDATE, body, **headers))[0] == 400


def test_a_huge_number_is_kept_exactly_or_refused(each_server, user):
    kept = {"big": 10**40 + 1, "negative": -(10**400), "float": 1.5e308}
    data(each_server.post(UPDATE, {"user_id": user, "metadata": kept}))
    for number in ("1e999", "9" * 5000, "NaN", "-Infinity"):
        body = f'{{"user_id": "{user}", "metadata": {{"big": {number}}}}}'
        assert refusal(post_bytes(each_server, UPDATE, body)) in ((400, "invalid_json"), (400, "invalid_request"))
    assert preferences(each_server, user)["metadata"] == kept


@pytest.mark.parametrize("text", ["\0", "a\\\0", "\ud800", "\udc00\ud800", "😀\udfff"], ids=ascii)
def test_nul_and_lone_surrogates_are_refused_anywhere_in_a_body(server, text):
    for path, body in [
        ("/ibbot/process", {"user_id": "u", "input": text}),
        ("/ibbot/task/cancel", {"task_id": text}),
        ("/api/auth/login", {"phone": "13800000000", "password": text}),
        (UPDATE, {"user_id": "u", "metadata": {text: 1}}),
        (UPDATE, {"user_id": "u", "metadata": {"a": [text]}}),
    ]:
        assert refusal(post_bytes(server, path, json.dumps(body))) == (400, "invalid_text")


@pytest.mark.parametrize("text", ["%00", "%ed%a0%80", "%ff"])
def test_nul_and_broken_utf8_are_refused_in_an_address(each_server, text):
    for path in ("/ibbot/tasks?user_id=u&s_id=", "/ibbot/task?task_id=", "/ibbot/preferences?user_id=", "/files/a/"):
        assert refusal(each_server.get(path + text)) == (400, "invalid_text")


def test_nul_and_a_lone_surrogate_from_a_tool_are_replaced(each_server, model, user):
    require("bwrap")
    model.answers("run", call("run_command", command=r"printf 'a\0b\355\240\200c'"), "Done.")
    assert each_server.ended(each_server.execute("x", user_id=user))["status"] == "completed"
    assert model.asked("run")[-1].tool_results == [Like("a\ufffdb\ufffd+c")]


def test_text_that_only_looks_like_them_is_kept(each_server, user):
    address = "C:\\u0000\\ud800 😀 %00 '; --"
    data(post_bytes(each_server, UPDATE, json.dumps({"user_id": user, "address": address})))
    assert preferences(each_server, user)["address"] == address

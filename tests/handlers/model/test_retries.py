import itertools
import json
import time
from email.utils import formatdate

import pytest

from handlers.model import client as client_module
from handlers.model import setbacks
from handlers.model.answers import ModelFailure
from tests.support.model import Raw

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object"}


def error(status, message="No.", headers=None, **more):
    return Raw(status, json.dumps({"error": {"message": message, **more}}), headers or {})


def schemas_sent(model):
    return ["response_format" in asked.body for asked in model.requests]


@pytest.mark.parametrize("status", [429, 500, 502, 503, 200])
async def test_each_pause_is_longer(model, client, monkeypatch, status):
    monkeypatch.setattr(setbacks, "FIRST_PAUSE_SECONDS", 0.03)
    times = []
    model.always("run", lambda _: times.append(time.monotonic()) or (error(status) if len(times) < 4 else "Done."))
    answer = await client.answer("run", HELLO)
    assert (answer.content, len(answer.calls)) == ("Done.", 1)
    pauses = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert all(pause >= least for pause, least in zip(pauses, [0.03, 0.06, 0.12], strict=True))


@pytest.mark.parametrize(("status", "requests"), [(429, 8), (503, 4), (408, 4), (400, 1), (401, 1), (404, 1)])
async def test_the_tries_are_bounded(model, client, status, requests):
    model.always("run", error(status))
    with pytest.raises(ModelFailure, match=f"error {status}: No"):
        await client.answer("run", HELLO)
    assert len(model.requests) == requests


@pytest.mark.parametrize(
    ("header", "least"),
    [(lambda: "0.3", 0.3), (lambda: formatdate(time.time() + 1.5, usegmt=True), 0.4), (lambda: "soon", 0)],
    ids=["seconds", "a date", "nonsense"],
)
async def test_retry_after_is_obeyed(model, client, header, least):
    model.answers("run", lambda _: error(429, headers={"Retry-After": header()}), "Done.")
    started = time.monotonic()
    assert (await client.answer("run", HELLO)).content == "Done."
    assert time.monotonic() - started >= least


@pytest.mark.parametrize("status", [429, 503])
async def test_a_wait_past_the_deadline_fails_at_once_with_the_reason(model, client, status):
    model.always("intent", error(status, "Come back tomorrow", {"Retry-After": 86400}))
    with pytest.raises(ModelFailure, match="Come back tomorrow"):
        await client.answer("intent", HELLO, schema=SCHEMA)
    assert len(model.requests) == 1


@pytest.mark.parametrize("status", [400, 403, 422, 429, 500, 200])
async def test_a_schema_that_is_refused_by_name_is_not_sent_again(model, client, monkeypatch, status):
    monkeypatch.setattr(client_module, "SCHEMA_REST_SECONDS", 0)
    model.answers("intent", error(status, "This response_format type is unavailable now"), "{}", "{}")
    for _ in range(2):
        assert (await client.answer("intent", HELLO, schema=SCHEMA)).content == "{}"
    assert schemas_sent(model) == [True, False, False]


@pytest.mark.parametrize(
    "refusal",
    [*(error(status, "参数有误") for status in (400, 403, 404, 500, 502, 200)), Raw(200, "<html>No</html>")],
)
async def test_a_schema_that_is_refused_in_other_words_is_left_out(model, client, refusal):
    model.always("intent", lambda asked: refusal if "response_format" in asked.body else "{}")
    for _ in range(2):
        assert (await client.answer("intent", HELLO, schema=SCHEMA)).content == "{}"
    assert schemas_sent(model)[-3:] == [True, False, False]


async def test_a_schema_is_kept_through_a_passing_failure(model, client):
    model.answers("intent", error(500), error(429), "{}", "{}")
    for _ in range(2):
        await client.answer("intent", HELLO, schema=SCHEMA)
    assert schemas_sent(model) == [True] * 4


async def test_a_schema_comes_back_after_an_outage_that_looked_like_a_refusal(model, client, monkeypatch):
    monkeypatch.setattr(client_module, "SCHEMA_REST_SECONDS", 0)
    model.answers("intent", *[error(503)] * 4, "{}", "{}")
    for _ in range(2):
        await client.answer("intent", HELLO, schema=SCHEMA)
    assert schemas_sent(model) == [True] * 4 + [False, True]


@pytest.mark.parametrize(("status", "requests"), [(400, 2), (401, 1), (503, 5)])
async def test_a_schema_is_not_blamed_when_the_request_fails_without_it_too(model, client, status, requests):
    model.answers("intent", *[error(status)] * requests, "{}")
    with pytest.raises(ModelFailure):
        await client.answer("intent", HELLO, schema=SCHEMA)
    assert (await client.answer("intent", HELLO, schema=SCHEMA)).content == "{}"
    assert schemas_sent(model)[requests:] == [True]

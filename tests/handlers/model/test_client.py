"""What is sent, and what becomes of connections."""

import asyncio
import json
import time

import pytest

from handlers.model.answers import ModelFailure
from handlers.model.client import OpenAIModel
from tests.support.model import Raw, completion
from tests.support.programs import free_port

HELLO = [{"role": "user", "content": "Hello"}]
KEY = "sk-0123456789abcdef/0123456789"
OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
DONE = completion({"content": "Done."}).body.encode()


async def test_a_request_holds_its_purpose_and_key_and_no_tuning(model, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "sk-admin-for-something-else")
    model.answers("title", "Done.")
    answer = await connect(key=KEY).answer("title", HELLO)
    [asked] = model.requests
    assert asked.body == {"model": "scripted", "messages": HELLO}
    headers = {name.lower(): value for name, value in asked.headers.items()}
    assert (headers["x-ibbot-purpose"], headers["authorization"]) == ("title", f"Bearer {KEY}")
    [call] = answer.calls
    assert (call.purpose, call.model, call.prompt_tokens, call.completion_tokens) == ("title", "scripted", 100, 10)


async def test_an_empty_base_url_in_the_environment_means_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    client = OpenAIModel("never-asked", None, KEY, 1)
    assert client._client.base_url.host == "api.openai.com"
    await client.close()


async def test_a_local_model_is_not_reached_through_the_proxy(model, connect, listen, monkeypatch):
    async def as_a_proxy(reader, writer):
        writer.write(OK + completion({"content": "From the proxy."}).body.encode())

    monkeypatch.setenv("http_proxy", (await listen(as_a_proxy)).removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    model.answers("run", "Direct.")
    assert (await connect().answer("run", HELLO)).content == "Direct."


async def test_the_deadline_holds_against_a_server_that_drips_bytes(connect, listen):
    hung_up = asyncio.Event()

    async def drip(reader, writer):
        writer.write(OK)
        while not reader.at_eof() and not writer.is_closing():
            writer.write(b"\n")
            await asyncio.sleep(0.02)
        hung_up.set()

    client, started = connect(await listen(drip), timeout=0.5), time.monotonic()
    with pytest.raises(ModelFailure, match="did not answer within"):
        await client.answer("run", HELLO)
    assert 0.5 <= time.monotonic() - started < 2
    await asyncio.wait_for(hung_up.wait(), 1)


@pytest.mark.parametrize("sent", [b"", OK + b"\n"], ids=["before the headers", "in the body"])
async def test_cancelling_closes_the_connection(connect, listen, sent):
    reached, hung_up = asyncio.Event(), asyncio.Event()

    async def hold(reader, writer):
        writer.write(sent)
        await asyncio.sleep(0.05)
        reached.set()
        await reader.read()
        hung_up.set()

    asking = asyncio.create_task(connect(await listen(hold)).answer("run", HELLO))
    await asyncio.wait_for(reached.wait(), 5)
    asking.cancel()
    await asyncio.wait_for(hung_up.wait(), 1)
    await asyncio.wait([asking])
    assert asking.cancelled()


async def test_150_calls_are_in_flight_at_once(connect, listen):
    everyone = asyncio.Barrier(150)

    async def answer_together(reader, writer):
        await everyone.wait()
        writer.write(OK + DONE)

    client = connect(await listen(answer_together))
    answers = await asyncio.gather(*(client.answer("run", HELLO) for _ in range(150)))
    assert {answer.content for answer in answers} == {"Done."}


@pytest.mark.parametrize(
    "broken",
    [b"", b"-ERR unknown command\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{", OK + b"\n\n\n"],
    ids=["closed", "not HTTP", "half a body", "only keep-alive lines"],
)
async def test_a_broken_connection_is_tried_again(connect, listen, broken):
    replies = [broken, OK + DONE]

    async def in_turn(reader, writer):
        writer.write(replies.pop(0))

    assert (await connect(await listen(in_turn)).answer("run", HELLO)).content == "Done."


async def test_a_server_that_is_down_is_named_by_its_setting(connect):
    with pytest.raises(ModelFailure, match="OPENAI_BASE_URL"):
        await connect(f"http://127.0.0.1:{free_port()}/v1").answer("run", HELLO)


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        (KEY, Raw(401, json.dumps({"error": {"message": f"Incorrect API key provided: {KEY}."}}))),
        (KEY, Raw(401, json.dumps({"detail": f"Bad key {KEY}"}).replace("/", "\\/"))),
        (KEY, Raw(403, "x" * 290 + KEY)),
        (KEY, Raw(200, json.dumps({"error": f"Bearer {KEY} has expired"}))),
        (KEY, Raw(200, f"<html>Authorization: Bearer {KEY}</html>")),
        (KEY, completion({"refusal": f"Not with {KEY}"})),
        ("sk-1234", Raw(401, json.dumps({"error": {"message": "Received key=sk-1234"}}))),
    ],
)
async def test_a_failure_never_quotes_the_key(model, connect, key, reply):
    model.always("run", reply)
    with pytest.raises(ModelFailure) as caught:
        await connect(key=key).answer("run", HELLO)
    assert "***" in str(caught.value)
    assert key[:7] not in caught.value.message("en") + caught.value.message("zh")

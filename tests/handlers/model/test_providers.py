"""Replies and errors in the shapes that each provider documents, or that its users have reported."""

import json

import pytest

from domain.run import ToolCall
from handlers.model.answers import ModelFailure
from tests.support.model import Raw, completion

HELLO = [{"role": "user", "content": "Hello"}]
CALL = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "list_files", "arguments": "{}"}}
NO_QUOTA = {"message": "You exceeded your current quota", "type": "insufficient_quota", "code": "insufficient_quota"}


def reply(message, usage=None, before="", **more):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "tool_calls", "logprobs": None}
    usage = {"prompt_tokens": 44, "completion_tokens": 48, "total_tokens": 92, **(usage or {})}
    return Raw(200, before + json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage, **more}))


REPLIES = {
    "OpenAI": reply(
        {"content": None, "refusal": None, "annotations": [], "tool_calls": [CALL]},
        {"completion_tokens_details": {"reasoning_tokens": 30}},
    ),
    "DeepSeek": reply(
        {"content": "", "reasoning_content": "", "tool_calls": [CALL]}, {"prompt_cache_hit_tokens": 40}, "\n\n\r\n"
    ),
    "Qwen": reply({"content": "", "function_call": None, "tool_calls": [CALL]}, system_fingerprint=None),
    "Ollama": reply({"content": "", "reasoning": "Let me look.", "tool_calls": [CALL]}, system_fingerprint="fp_ollama"),
    "llama.cpp": reply({"content": None, "reasoning_content": "Hm.", "tool_calls": [CALL]}, timings={"cache_n": 43}),
}


@pytest.mark.parametrize(
    ("provider", "reasoning"),
    [("OpenAI", None), ("DeepSeek", ""), ("Qwen", None), ("Ollama", None), ("llama.cpp", "Hm.")],
)
async def test_a_tool_call_is_read(model, client, provider, reasoning):
    model.answers("run", REPLIES[provider])
    answer = await client.answer("run", HELLO)
    assert answer.tool_calls == (ToolCall("call_1", "list_files", "{}"),)
    assert (answer.content, answer.reasoning, answer.was_cut_off) == ("", reasoning, False)
    assert [(call.prompt_tokens, call.completion_tokens) for call in answer.calls] == [(44, 48)]


@pytest.mark.parametrize(
    ("status", "body", "told", "requests"),
    [
        (429, {"error": NO_QUOTA}, "You exceeded your current quota", 1),
        (429, {"error": NO_QUOTA | {"code": "credit_balance_exhausted"}}, "You exceeded your current quota", 1),
        (429, {"error": NO_QUOTA, "request_id": "145078e8"}, "You exceeded your current quota", 8),
        (402, {"error": {"message": "Insufficient Balance", "param": None}}, "Insufficient Balance", 1),
        (400, {"code": "InvalidParameter", "message": "This model only support stream mode"}, "This model only", 1),
        (404, {"error": {"message": "no such model", "type": "not_found_error", "code": None}}, "no such model", 1),
        (503, {"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}}, "Loading model", 4),
        (200, {"error": {"code": 402, "message": "No credit"}, "choices": None}, "No credit", 1),
    ],
    ids=["OpenAI", "OpenAI credit", "Qwen limit", "DeepSeek", "QwQ", "Ollama", "llama.cpp", "a gateway"],
)
async def test_an_error_is_told_in_the_providers_words(model, client, status, body, told, requests):
    model.always("run", Raw(status, json.dumps(body)))
    with pytest.raises(ModelFailure, match=f"error {status}: {told}"):
        await client.answer("run", HELLO)
    assert len(model.requests) == requests


@pytest.mark.parametrize(
    ("words", "field", "value"),
    [
        ("parameter.enable_thinking must be set to false for non-streaming calls", "enable_thinking", False),
        ("To use function tools, use /v1/responses or set reasoning_effort to 'none'.", "reasoning_effort", "none"),
    ],
)
async def test_a_field_that_the_model_demands_is_sent_from_then_on(model, client, words, field, value):
    demand = Raw(400, json.dumps({"error": {"message": words}}))
    model.answers("run", demand, "Done.", demand)
    assert (await client.answer("run", HELLO)).content == "Done."
    with pytest.raises(ModelFailure, match=field):
        await client.answer("run", HELLO)
    assert [asked.body.get(field) for asked in model.requests] == [None, value, value]


@pytest.mark.parametrize("finish_reason", ["length", "insufficient_system_resource", "aborted", "error"])
async def test_an_answer_that_did_not_finish_is_marked(model, client, finish_reason):
    model.answers("run", completion({"content": "The site is"}, finish_reason))
    assert (await client.answer("run", HELLO)).was_cut_off


@pytest.mark.parametrize("refusal", [completion({"refusal": "I cannot."}), completion({}, "content_filter")])
async def test_a_refusal_is_final_and_paid_for(model, client, refusal):
    model.always("intent", refusal)
    with pytest.raises(ModelFailure, match="refused") as caught:
        await client.answer("intent", HELLO, schema={"type": "object"})
    assert (len(model.requests), caught.value.calls[0].prompt_tokens) == (1, 100)


async def test_a_web_page_is_not_an_answer(model, client):
    model.always("run", Raw(200, "<html>Sign in</html>", {"Content-Type": "text/html"}))
    with pytest.raises(ModelFailure, match="not a chat completion: <html>Sign in"):
        await client.answer("run", HELLO)


async def test_a_prompt_that_ollama_cut_short_is_logged(model, client, caplog):
    model.always("run", REPLIES["Ollama"])
    await client.answer("run", HELLO)
    assert "OLLAMA_CONTEXT_LENGTH" not in caplog.text
    await client.answer("run", HELLO * 100)
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text

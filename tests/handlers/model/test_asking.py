from typing import Any

import pytest
from msgspec import Struct

from handlers.model.answers import ModelFailure
from handlers.model.asking import ask_for, schema_of
from tests.support.model import Raw, completion

HELLO = [{"role": "user", "content": "Hello"}]


class Passage(Struct):
    text: str
    score: Any = 50


class Chapter(Struct):
    title: str = ""
    passages: list[Passage] = []


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ('{"title": "Home", "passages": null, "more": 1}', "Home"),
        ("{}", ""),
        ('Here it is:\n```json\n{"title": "Home"}\n```\nAnything {else}?', "Home"),
        ('<think>Perhaps {"title": "Draft"}, or {x}.</think>\n```json\n{"title": "Home"}\n```', "Home"),
        ('Perhaps {"title": "Draft"}.\n</think>\n\n{"title": "Home"}', "Home"),
        ('Perhaps {"title": "Draft"}.</think>{"title": "Home"}', "Home"),
        ('{"title": "What </think> means"}', "What </think> means"),
        ('{"title": "a\\u0000b\\ud800"}', "a\ufffdb\ufffd"),
    ],
)
async def test_the_object_is_found_at_the_first_try(model, client, content, title):
    model.answers("title", content)
    chapter, calls = await ask_for(client, "title", HELLO, Chapter)
    assert (chapter, len(calls)) == (Chapter(title), 1)


@pytest.mark.parametrize(
    ("first", "problem"),
    [
        ("", "no JSON object"),
        ("I would call it Home.", "no JSON object"),
        ('{"title": 7}', "$.title"),
        ('{"passages": [{"text": "One"} {"text": "Two"}]}', "not valid JSON"),
        (completion({"content": '{"passages": [{"title": "Part"}, {"te'}, "length"), "cut off"),
        (completion({"content": '<think>Perhaps {"title": "Draft"}, or'}, "length"), "cut off"),
    ],
)
async def test_a_malformed_answer_is_told_why_and_mended(model, client, first, problem):
    model.answers("title", first, {"title": "Home"})
    chapter, calls = await ask_for(client, "title", HELLO, Chapter)
    assert (chapter, len(calls)) == (Chapter("Home"), 2)
    _, said, correction = model.requests[1].messages
    assert said["content"]
    assert problem in correction["content"]


@pytest.mark.parametrize("reasoning", ["Hm.", ""])
async def test_the_repair_gives_the_reasoning_back(model, client, reasoning):
    model.answers("title", completion({"content": "Home", "reasoning_content": reasoning}), {"title": "Home"})
    await ask_for(client, "title", HELLO, Chapter)
    assert model.requests[1].messages[1]["reasoning_content"] == reasoning


async def test_there_is_one_repair_and_no_more(model, client):
    model.always("title", "Home, I said.")
    with pytest.raises(ModelFailure, match=r"twice.*Home, I said") as caught:
        await ask_for(client, "title", HELLO, Chapter)
    assert len(model.requests) == len(caught.value.calls) == 2


async def test_a_paid_answer_is_counted_when_the_repair_fails(model, client):
    model.answers("title", "Home", Raw(402, "Insufficient Balance"))
    with pytest.raises(ModelFailure, match="Insufficient Balance") as caught:
        await ask_for(client, "title", HELLO, Chapter)
    assert [(call.prompt_tokens, call.completion_tokens) for call in caught.value.calls] == [(100, 10)]


def test_a_schema_has_an_object_at_its_root_and_a_type_for_every_field():
    schema = schema_of(Chapter)
    assert schema["type"] == "object"
    assert schema["properties"]["passages"]["items"] == {"$ref": "#/$defs/Passage"}
    assert {"type": "number"} in schema["$defs"]["Passage"]["properties"]["score"]["anyOf"]

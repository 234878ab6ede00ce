import json

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from handlers.model.answers import ModelFailure
from handlers.model.setbacks import error_reply
from handlers.model.wire import read_answer, storable_json


def body_of(message, **more):
    return json.dumps({"choices": [{"message": message}], **more}).encode()


def read(body):
    return read_answer(body, "run", "scripted", 1)


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("\n<think>Hm {.</think>\nDone.", "Done."),
        ("Hm.\n</think>\n\nDone.", "Done."),
        ("<think>Hm, and never finishing", ""),
        ("<think>Hm.</think>It ends with </think>.", "It ends with </think>."),
        ([{"type": "thinking", "text": None}, {"type": "text", "text": "Done."}], "Done."),
    ],
)
def test_a_thought_is_left_out(content, kept):
    assert read(body_of({"content": content})).content == kept


@pytest.mark.parametrize(
    "content",
    ["The tag `</think>` ends a thought.", "Like so:\n```\n</think>\n```", "Like so:\n<think>\nHm.\n</think>\nSee?"],
)
def test_an_answer_that_quotes_the_tag_is_whole(content):
    assert read(body_of({"content": content})).content == content


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [(None, 0), ([], 0), *(({"prompt_tokens": odd}, 0) for odd in (None, -1, "many", 10**30, float("nan")))],
)
def test_an_odd_count_does_not_cost_the_answer(usage, tokens):
    answer = read(body_of({"content": "Done."}, usage=usage))
    assert (answer.content, answer.calls[0].prompt_tokens) == ("Done.", tokens)


def test_arguments_that_come_as_an_object_become_text():
    call = {"function": {"name": "read_file", "arguments": {"path": "a"}}}
    assert read(body_of({"tool_calls": [call]})).tool_calls[0].arguments == '{"path":"a"}'


def test_numbers_that_json_cannot_hold_become_null():
    assert storable_json("[NaN, -Infinity, 1e999, 1.5]") == [None, None, None, 1.5]


def shaped(**fields):
    return st.fixed_dictionaries({}, optional=fields)


pieces = st.sampled_from(["\0", "\ud800", "\udfff", "\\u0000", "<think>", "</think>", "\n", "好"]) | st.text(max_size=4)
texts = st.lists(pieces, max_size=4).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
tool_calls = st.lists(shaped(id=texts, function=shaped(name=texts, arguments=values)), max_size=2)
messages = shaped(content=texts | st.lists(shaped(text=texts)), reasoning_content=texts, tool_calls=tool_calls)
choices = st.tuples(st.fixed_dictionaries({"message": messages | shaped(refusal=texts, content=values)}))
replies = st.fixed_dictionaries({"choices": choices, "usage": shaped(prompt_tokens=values)})
errors = shaped(error=values | shaped(message=values, code=values, type=values), detail=values)
bodies = st.binary() | st.builds(
    lambda reply, escaped: json.dumps(reply, ensure_ascii=escaped).encode(errors="surrogatepass"),
    replies | errors | values,
    st.booleans(),
)


def assert_storable(*parts):
    """Encoding fails on a lone surrogate, and PostgreSQL refuses NUL."""
    assert "\0" not in "".join(parts).encode().decode()


@settings(max_examples=400)
@given(bodies)
@example(b"[" * 100_000)
@example(b'{"choices": [{"message": {"content": "a\0b"}}]}')
@example(b'{"choices":[{"message":{"tool_calls":[{"function":{"arguments":' + b"[" * 900 + b"]" * 900 + b"}}]}}]}")
def test_any_reply_gives_storable_text_or_a_failure(body):
    try:
        answer = read(body)
    except ModelFailure as failure:
        setback = error_reply(200, {}, body, "key")
        assert_storable(str(failure), str(setback and setback.failure), str(error_reply(500, {}, body, None).failure))
    else:
        of_calls = [text for call in answer.tool_calls for text in msgspec.structs.astuple(call)]
        assert_storable(answer.content, answer.reasoning or "", *of_calls)
        assert 0 <= answer.calls[0].prompt_tokens < 2**31

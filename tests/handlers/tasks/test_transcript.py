import json

import pytest

from domain.run import ModelAnswered, ToolCall, ToolFinished
from handlers.tasks.transcript import STEP_CHARACTERS, Transcript


@pytest.mark.parametrize("reasoning", [None, "hm " * 2000], ids=["plain", "reasoning"])
def test_a_long_run_still_knows_what_it_sent_and_what_the_user_answered(reasoning):
    answer = "a" * 500 + "THE ANSWER" + "a" * 500
    steps = [("ask_user", {}, answer), ("send_mail", {}, "MAILED"), ("http_request", {"method": "post"}, "POSTED")]
    steps += [("http_request", {}, "x" * 24_000)] * 40
    transcript = Transcript("system", "go")
    for number, (tool, arguments, output) in enumerate(steps):
        transcript.add(ModelAnswered("", (ToolCall(str(number), tool, json.dumps(arguments)),), reasoning))
        transcript.add(ToolFinished(str(number), tool, "ok", output))
    messages = transcript.messages()
    assert [m["content"] for m in messages if m["role"] == "tool"][:3] == [answer, "MAILED", "POSTED"]
    assert len(json.dumps(messages)) < STEP_CHARACTERS * 1.1

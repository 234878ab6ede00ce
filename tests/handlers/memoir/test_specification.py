"""The nine steps of the memoir specification."""

import json
import re
import time

import pytest

from tests.support.narrator import Narrator, passage

STAGES = ["childhood", "education", "career", "family", "belief"]


@pytest.mark.parametrize("has_model", [True, False], ids=["model", "rules"])
def test_the_nine_steps(serve, database, model, has_model):
    model.answers("interview", {"messages": ["那个小院子听起来很温馨。", "家里都有谁？"]})
    model.answers("memoir", passage("我小时候住在北京。", slot="place", snippet="住在北京"))
    narrator = Narrator(ibbot := serve(database, model if has_model else None))
    about = {"conversation_id": narrator.conversation}

    def without_time(frame):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", frame.pop("timestamp"))
        return frame

    with narrator.connect() as socket:
        assert without_time(socket.greeting) == {"type": "connect", **about, "data": {"status": "connected"}}
        said = {"type": "text", **about, "data": {"text": "我小时候住在北京"}, "timestamp": "2024-01-15T10:30:00.000Z"}
        socket.raw.send(json.dumps(said))
        frames, started = [socket.receive()], time.monotonic()
        total = frames[0]["data"]["total"]
        frames += [socket.receive() for _ in range(total - 1)]
        assert time.monotonic() - started > 0.3 * (total - 1)
        replies = [message["text"] for message in narrator.messages("agent")]
        assert list(map(without_time, frames)) == [
            {"type": "agent_response", **about, "data": {"text": text, "index": index, "total": total}}
            for index, text in enumerate(replies)
        ]
        socket.raw.send(json.dumps({"type": "end_conversation", **about}))
        assert without_time(socket.receive()) == {"type": "end_conversation", **about, "data": {"status": "ended"}}

    [chapter] = narrator.get("/api/chapters")
    assert (chapter["category"], chapter["content"], chapter["is_new"]) == ("childhood", "我小时候住在北京。", True)
    assert chapter["title"] == "槐花开时" if has_model else "北京" in chapter["title"]
    assert chapter["passages"][0]["source_message_ids"] == [narrator.messages("user")[0]["id"]]
    assert narrator.get("/api/chapters", is_new="true") == [narrator.get(f"/api/chapters/{chapter['id']}")]
    state = narrator.get("/api/memoir-state")
    assert (state["stage_order"], state["current_stage"], state["covered_stages"]) == (STAGES, "childhood", [])
    assert list(state["slots"]) == ["childhood"]
    assert "北京" in state["slots"]["childhood"]["place"]["snippet"]
    assert narrator.get("/api/memoir-state/next-question") == {
        "current_stage": "childhood",
        "empty_slots": ["people", "daily_life", "turning_event"],
        "covered_stages": [],
    }
    assert narrator.call("POST", "/api/memoir-state/mark-read") == {"marked": 1}
    assert narrator.get("/api/chapters", is_new="true") == []
    assert [conversation["status"] for conversation in narrator.get("/api/conversations")] == ["ended"]
    assert ibbot.command("rebuild", "--check").returncode == 0
    assert narrator.token not in ibbot.output


@pytest.mark.parametrize(("locale", "first_words"), [("zh_CN.UTF-8", "手机号"), ("en_GB.UTF-8", "Phone number")])
def test_the_interview_in_a_terminal_registers_talks_and_shows_the_book(serve, locale, first_words):
    typed = "13900139000\npassword123\n老王\n我小时候住在苏州\n/跳过\n/end\n"
    done = serve(LANG=locale).command("chat", stdin=typed)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(first_words)
    assert done.stdout.endswith("我小时候住在苏州。\n")

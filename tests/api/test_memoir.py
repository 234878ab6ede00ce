"""A narrator's routes and frames, and what the interviewer and the writer share."""

import json
import time
from contextlib import suppress
from unittest.mock import ANY

import jwt
import pytest
from websockets.exceptions import InvalidStatus

from tests.api.helpers import MOMENT, Like, refusal
from tests.support.model import call
from tests.support.narrator import Narrator, Socket, as_told, passage, question
from tests.support.programs import eventually

STATE, NEXT = "/api/memoir-state", "/api/memoir-state/next-question"
SLOTS = {
    "childhood": ["place", "people", "daily_life", "turning_event"],
    "education": ["school", "teachers_friends", "interests", "turning_event"],
    "career": ["first_job", "work_life", "achievement", "hardship"],
    "family": ["partner", "children", "home_life", "turning_event"],
    "belief": ["values", "influence", "regret", "advice"],
}


@pytest.fixture
def narrator(scripted_server, model):
    for purpose, answer in {"interview": question, "memoir": as_told, "title": {"title": "往事"}}.items():
        model.always(purpose, answer)
    return Narrator(scripted_server)


@pytest.fixture
def socket(narrator):
    with narrator.connect() as opened:
        yield opened
        opened.end()  # work left over would take the answers that are scripted for the next test


@pytest.fixture
def write(narrator, socket, model):
    """Tells something that the model places as given, and waits until it is in the book."""

    def write(text, *place):
        model.answers("memoir", passage(text, *place))
        socket.tell(text)
        narrator.passages()

    return write


def frame(kind, narrator, **data):
    return {"type": kind, "conversation_id": narrator.conversation, "data": data, "timestamp": MOMENT}


def test_a_frames_type_may_be_in_capitals_and_each_audio_type_is_an_error(narrator, socket):
    for kind in ("AUDIO_CHUNK", "audio_chunk", "TRANSCRIPT", "TTS_AUDIO"):
        socket.send(kind)
        assert socket.receive() == frame("error", narrator, code="unsupported_frame", message=Like(".+"))
    socket.send("TEXT", text="我小时候住在北京")
    socket.reply()
    socket.raw.send(json.dumps({"type": "END_CONVERSATION", "conversation_id": narrator.conversation}))
    assert socket.receive() == frame("end_conversation", narrator, status="ended")


def test_a_reply_is_at_most_three_messages_half_a_second_apart_and_all_are_kept(narrator, socket, model):
    model.answers("interview", {"messages": ["一", "二", "三", "四", "五？"]})
    started = time.monotonic()
    assert socket.tell("我小时候住在北京") == ["一", "二", "五？"]
    assert time.monotonic() - started >= 1
    conversation = narrator.get(f"/api/conversations/{narrator.conversation}")
    said = [("user", "我小时候住在北京"), ("agent", "一"), ("agent", "二"), ("agent", "五？")]
    assert conversation["status"] == "active"
    assert conversation["messages"] == [
        {"id": Like(".+"), "role": role, "text": text, "created_at": MOMENT} for role, text in said
    ]


def test_the_interviewer_knows_what_the_writer_found_and_asks_for_what_is_missing(narrator, socket, model, write):
    write("我在南方一个小镇长大，镇上有条河。", "childhood", "place", "在南方一个小镇长大")
    write("跟奶奶关系很好", "childhood", "people")
    found = {"place": {"snippet": "在南方一个小镇长大"}, "people": {"snippet": "跟奶奶关系很好"}}
    assert narrator.get(STATE)["slots"] == {"childhood": found}
    missing = ["daily_life", "turning_event"]
    assert narrator.get(NEXT) == {"current_stage": "childhood", "empty_slots": missing, "covered_stages": []}

    narrator.conversation = narrator.call("POST", "/api/conversations")["conversation_id"]
    with narrator.connect() as next_day:
        next_day.send("start")
        next_day.reply()
    told = model.asked("interview")[-1].text
    assert all(words in told for words in ("在南方一个小镇长大", "跟奶奶关系很好", "ask about: childhood, daily_life"))


def test_a_stage_is_covered_when_its_slots_are_filled_and_after_the_last_the_thinnest_is_next(narrator, socket, model):
    for done, (stage, slots) in enumerate(SLOTS.items()):
        covered = list(SLOTS)[:done]
        assert narrator.get(NEXT) == {"current_stage": stage, "empty_slots": slots, "covered_stages": covered}
        told = slots if stage == "career" else [*slots, None]
        texts = [f"说到{letter}的事。" for letter in "甲乙丙丁戊"]
        drafts = [passage(text, stage, slot)["passages"][0] for text, slot in zip(texts, told, strict=False)]
        model.answers("memoir", {"passages": drafts})
        socket.tell("".join(texts))
        narrator.passages()
    assert narrator.get(NEXT) == {"current_stage": "career", "empty_slots": [], "covered_stages": list(SLOTS)}
    socket.send("start")
    socket.reply()
    assert model.asked("interview")[-1].text == Like(r".*ask about: career, \w+, more deeply.*")


def test_the_narrator_chooses_the_stage_and_the_style(narrator, socket, model):
    assert narrator.get(STATE)["style"] == "polished"
    state = narrator.call("PATCH", STATE, {"current_stage": "family", "style": "verbatim"})
    assert (state["current_stage"], state["style"], narrator.get(STATE)) == ("family", "verbatim", state)
    socket.send("start")
    socket.reply()
    assert "ask about: family, partner" in model.asked("interview")[-1].text


def test_chapters_are_in_stage_order_and_only_grow_and_a_new_passage_makes_one_unread(narrator, write):
    def stages(**filters):
        return [chapter["category"] for chapter in narrator.get("/api/chapters", **filters)]

    write("后来我进了纺织厂。", "career")
    write("我在乡下长大。", "childhood")
    assert stages() == ["childhood", "career"]
    assert [narrator.call("POST", f"{STATE}/mark-read") for _ in range(2)] == [{"marked": 2}, {"marked": 0}]
    before = narrator.get("/api/chapters")[1]
    write("厂里三班倒。", "career")
    assert (stages(is_new="true"), stages(is_new="false")) == (["career"], ["childhood"])
    assert narrator.get(f"/api/chapters/{before['id']}") == {
        "id": before["id"],
        "category": "career",
        "title": Like(".+"),
        "content": "后来我进了纺织厂。\n\n厂里三班倒。",
        "is_new": True,
        "updated_at": MOMENT,
        "passages": [*before["passages"], ANY],
    }


def test_chapters_and_conversations_are_paged_and_counted(scripted_server, narrator, socket, write):
    write("后来我进了纺织厂。", "career")
    write("我在乡下长大。", "childhood")
    socket.end()
    narrator.call("POST", "/api/conversations")
    for path in ("/api/chapters", "/api/conversations"):
        page = scripted_server.get(path, narrator.token, limit=1, offset=1)
        assert (page.json(), page.headers["X-Total-Count"]) == (narrator.get(path)[1:], "2")


def test_a_memoir_is_in_no_search_and_in_no_other_callers_trace(scripted_server, narrator, model, write):
    write("我偷过邻居的西瓜。")
    model.answers("run", call("session_search", query="西瓜"), "Done.")
    scripted_server.ended(scripted_server.execute("x", user_id=narrator.user_id, token=narrator.token))
    assert model.asked("run")[-1].tool_results == ["Nothing was found."]
    trace = scripted_server.get(f"/api/audit/trace/{narrator.conversation}").json()
    assert {"conversation", "memoir", "passage"} <= {event["type"].partition(".")[0] for event in trace}
    assert [event["type"] for event in trace if event["data"]] == []


def test_an_open_socket_outlives_its_tokens_expiry(scripted_server, narrator):
    key = jwt.Key.from_secret((scripted_server.folder / "data/secret.key").read_text().strip())
    claims = jwt.decode(narrator.token, key)

    def opened_in_a_tokens_last_second():
        token = jwt.encode(claims | {"exp": int(time.time()) - 4}, key)  # clocks may differ by 5 s
        with suppress(InvalidStatus):
            return token, Socket(scripted_server, narrator.conversation, f"token={token}")

    token, socket = eventually(opened_in_a_tokens_last_second)
    with socket:
        eventually(lambda: scripted_server.get(STATE, token).status_code != 200)
        assert refusal(scripted_server.get(STATE, token)) == (401, "invalid_token")
        socket.tell("还在")
        assert socket.end() == {"status": "ended"}


def test_a_book_names_its_charset_once_and_an_unknown_format_is_named_as_it_was_sent(scripted_server, narrator):
    md, html, pdf = (scripted_server.get("/api/book", narrator.token, format=name) for name in ("md", "html", "pdf"))
    assert md.headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert html.headers["Content-Type"] == "text/html; charset=utf-8"
    assert (refusal(pdf), pdf.json()["msg"]) == ((400, "invalid_request"), Like(".*format: .*"))


def test_a_repeated_key_gets_the_first_reply_even_when_the_chapter_has_since_been_emptied(narrator, write):
    def retitle(key):
        path, headers = f"/api/chapters/{chapter['id']}", {"Idempotency-Key": key}
        return narrator.server.request("PATCH", path, narrator.token, headers, json={"title": "乡下"})

    write("我在乡下长大。")
    [chapter] = narrator.get("/api/chapters")
    first = retitle("first")
    narrator.call("DELETE", f"/api/passages/{chapter['passages'][0]['id']}")
    assert (first.json()["title"], retitle("first").text) == ("乡下", first.text)
    assert refusal(retitle("second")) == (404, "chapter_not_found")

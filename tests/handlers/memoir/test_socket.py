import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from api.interview_socket import END_SECONDS
from scripts import interview_line
from scripts.client import Client
from tests.support.model import Held, Raw
from tests.support.narrator import Narrator, Socket, passage, question
from tests.support.programs import eventually
from tests.support.server import ibbot_with


def texts(things):
    return [thing["text"] for thing in things]


def test_a_drop_in_mid_reply_loses_nothing(narrator, model):
    model.answers("interview", {"messages": ["一", "二", "三？"]})
    with narrator.connect() as socket:
        socket.send("text", text="我在乡下长大", message_id="mine")
        assert socket.receive()["data"]["text"] == "一"
    with narrator.connect("&after=mine") as socket:
        assert socket.reply() == ["一", "二", "三？"]
    with narrator.connect(f"&after={narrator.messages('agent')[0]['id']}") as socket:
        assert socket.reply() == ["二", "三？"]
    with narrator.connect("&after=never-sent") as socket:
        assert socket.receive()["data"]["code"] == "unknown_message"


def test_a_resend_is_harmless_but_an_id_used_for_other_words_loses_nothing(narrator, socket):
    socket.tell("第一句", message_id="1")
    socket.send("text", text="第一句", message_id="1")
    socket.tell("第二句", message_id="1")
    assert texts(narrator.messages("user")) == texts(narrator.passages()) == ["第一句", "第二句"]
    assert len({message["id"] for message in narrator.messages("user")}) == 2


def test_a_burst_is_kept_in_order_even_if_the_socket_then_closes(narrator, model):
    burst = [f"第{number}句" for number in range(30)]
    model.answers("interview", held := Held(question()))
    with narrator.connect() as socket:
        for text in burst:
            socket.send("text", text=text)
    eventually(lambda: len(narrator.messages("user")) == 30)
    held.release.set()
    eventually(lambda: len(narrator.messages("agent")) == 2)
    assert texts(narrator.messages("user")) == texts(narrator.passages()) == burst
    assert "第29句" in model.asked("interview")[1].text


def test_two_devices_both_hear_each_reply_and_the_end(narrator, socket):
    with narrator.connect() as other:
        assert socket.tell("你好") == other.reply()
        other.end()
    assert socket.receive()["type"] == "end_conversation"
    socket.send("text", text="还有一句")
    assert socket.receive()["data"]["code"] == "conversation_ended"
    assert socket.end() == {"status": "ended"}


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ("not json", "invalid_frame"),
        (b"\xff\x00", "invalid_frame"),
        ('{"type": "text"}', "invalid_frame"),
        ('{"type": "text", "data": {"text": " "}}', "invalid_frame"),
        ('{"type": "text", "data": {"text": "\\ud800"}}', "invalid_frame"),
        ('{"type": "text", "data": {"text": "a\\u0000"}}', "invalid_text"),
        ('{"type": "text", "conversation_id": "other", "data": {"text": "a"}}', "invalid_frame"),
        ('{"type": "text", "data": {"text": "%s"}}' % ("字" * 100_001), "invalid_frame"),
        ('{"type": "audio_chunk", "data": {}}', "unsupported_frame"),
        ('{"type": "text", "data": ' + "[" * 100_000, "invalid_frame"),
        ("x" * 2_000_000, "body_too_large"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_frame_gets_an_error_and_the_socket_stays_open(narrator, socket, frame, code):
    socket.raw.send(frame)
    assert socket.receive()["data"]["code"] == code
    socket.tell("还在")
    assert texts(narrator.messages("user")) == ["还在"]


def test_only_its_narrator_gets_in_or_reads_it(ibbot, narrator, socket):
    socket.tell("我的秘密")
    [written], other = narrator.passages(), Narrator(ibbot)
    for token in ("", "nonsense", other.token, ibbot.admin_token):
        with pytest.raises(InvalidStatus, match="403"):
            Socket(ibbot, narrator.conversation, f"token={token}")
    paths = [f"/api/conversations/{narrator.conversation}", f"/api/chapters/{narrator.get('/api/chapters')[0]['id']}"]
    for token in (other.token, ibbot.admin_token):
        assert [ibbot.get(path, token).status_code for path in paths] == [404, 404]
        assert ibbot.request("DELETE", f"/api/passages/{written['id']}", token).status_code == 404
        assert "我的秘密" not in ibbot.get("/api/book", token).text
    assert "Traceback" not in ibbot.output


def test_a_revoked_token_closes_an_open_socket(ibbot, narrator, socket):
    ibbot.command("passwd", narrator.phone, stdin="another-password\n")
    assert socket.receive()["data"]["code"] == "invalid_token"
    with pytest.raises(ConnectionClosed, match="1008"):
        socket.receive()


def test_when_the_model_fails_the_socket_says_so_and_the_message_is_kept(narrator, socket, model):
    model.answers("interview", Raw(401, "no key"))
    model.answers("memoir", Raw(401, "no key"))
    socket.send("text", text="我生在冬天")
    assert socket.receive()["data"]["code"] == "reply_failed"
    socket.send("start")
    socket.reply()
    assert "我生在冬天" in model.asked("interview")[-1].messages[-1]["content"]
    assert texts(narrator.passages()) == ["我生在冬天"]


def test_a_start_while_a_reply_is_on_its_way_asks_no_second_question(narrator, socket, model):
    model.answers("interview", held := Held(question()))
    socket.send("start")
    assert held.reached.wait(10)
    socket.send("start")
    socket.send("not a kind")  # frames are taken in order, so its error comes after the second start
    assert socket.receive()["type"] == "error"
    held.release.set()
    socket.reply()
    assert narrator.server.topics(narrator.conversation).count("conversation.prompted") == 1


def test_a_skip_is_respected_and_moves_the_interview_on(narrator, socket, model):
    socket.send("start")
    socket.reply()
    for _ in range(3):
        socket.send("skip")
        socket.reply()
    socket.tell("记不清了")
    assert "chose to skip: childhood, daily_life; childhood, people" in model.asked("interview")[-1].text
    state = narrator.get("/api/memoir-state")
    assert (state["covered_stages"], state["current_stage"]) == (["childhood"], "education")


def test_a_model_that_repeats_a_question_is_asked_for_another_and_speaks_the_narrators_language(socket, model):
    model.answers(
        "interview", *({"messages": [text]} for text in ("Where was that?", "Where was that ?", "Who was there?"))
    )
    assert [socket.tell("I grew up by the sea"), socket.tell("1958")] == [["Where was that?"], ["Who was there?"]]
    assert "Write in English" in model.asked("interview")[-1].text


def test_after_kill_9_each_message_is_answered_and_written_once_in_order(serve, database, model):
    ibbot = serve(database, model, IBBOT_LEASE="1s")
    narrator = Narrator(ibbot)
    model.answers("interview", Held())
    model.answers("memoir", passage("甲"), held := Held())
    with narrator.connect() as socket:
        for text in "甲乙丙":
            socket.send("text", text=text, message_id=text)
        held.reached.wait(10)
        eventually(lambda: len(narrator.messages("user")) == 3)
        ibbot.kill()
    ibbot.start()
    with narrator.connect("&after=丙") as socket:
        socket.reply()
    assert texts(narrator.passages()) == ["甲", "乙", "丙"]
    assert [asked.messages[-1]["content"] for asked in model.asked("memoir")] == ["甲", "乙", "乙", "丙"]


def test_with_the_model_down_the_end_is_confirmed_as_pending_and_finished_later(serve, model):
    assert END_SECONDS < 30, "the confirmation is promised within 30 s"
    narrator = Narrator(serve(None, model, program=ibbot_with("api.interview_socket", END_SECONDS=0.5)))
    model.answers("memoir", held := Held(passage("慢慢写")))
    with narrator.connect() as socket:
        socket.tell("慢慢写")
        assert socket.end() == {"status": "ended", "pending": 1}
    held.release.set()
    assert texts(narrator.passages()) == ["慢慢写"]


def test_a_resend_gets_the_reply_that_failed(narrator, socket, model):
    model.answers("interview", Raw(401, "no key"))
    socket.send("text", text="我生在冬天", message_id="a")
    assert socket.receive()["data"]["code"] == "reply_failed"
    socket.tell("我生在冬天", message_id="a")
    assert texts(narrator.messages("user")) == texts(narrator.passages()) == ["我生在冬天"]


def test_with_no_model_an_afterthought_answers_the_question_seen_and_a_bare_nothing_moves_on(serve):
    narrator = Narrator(serve())
    with narrator.connect() as socket:
        socket.tell("你好")
        socket.send("text", text="北京")
        socket.receive()
        socket.send("text", text="海淀")
        socket.receive()
        socket.reply()
        assert texts(narrator.passages()) == ["我是在北京长大的。", "我是在海淀长大的。"]
        empty = narrator.get("/api/memoir-state/next-question")["empty_slots"]
        socket.tell("没有")
        assert narrator.get("/api/memoir-state/next-question")["empty_slots"] == empty[1:]


def test_the_terminal_comes_back_with_a_fresh_token_and_stays_in_step(ibbot, narrator, model, monkeypatch, capsys):
    monkeypatch.setattr(interview_line, "REFRESH_SECONDS", -1)
    client = Client(ibbot.url, "", "zh", is_local=True)
    tokens = client.call("POST", "/api/auth/login", json={"phone": narrator.phone, "password": "password123"})
    login = interview_line.Login(client, tokens | {"access_token": "expired"})
    url = f"ws://127.0.0.1:{ibbot.port}/ws/conversation/{narrator.conversation}"
    line = interview_line.Line(url, login, "zh", True)
    model.answers("interview", {"messages": ["一？"]}, {"messages": ["二？"]})
    for text in "ab":
        line.exchange({"type": "text", "data": {"text": text, "message_id": text}})
        line.close()
    assert capsys.readouterr() == ("一？\n二？\n", "")

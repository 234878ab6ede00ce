import io
import zipfile

import pytest

from tests.support.model import Held
from tests.support.narrator import passage
from tests.support.programs import eventually


def written(narrator, socket, said):
    socket.tell(said)
    return [each["text"] for each in narrator.passages()]


@pytest.mark.parametrize(
    ("said", "polished", "kept"),
    [
        ("那年我7、8岁，跟奶奶过。", "那年我七八岁，跟着奶奶过日子。", "那年我七八岁，跟着奶奶过日子。"),
        ("那年我跟奶奶过。", "1958年，我跟着奶奶过日子。", "那年我跟奶奶过。"),
        ("I lived with my aunt.", "I lived with my aunt Margaret.", "I lived with my aunt."),
    ],
)
def test_a_polished_passage_with_an_invention_goes_back_to_the_narrators_words(
    narrator, socket, model, said, polished, kept
):
    model.answers("memoir", passage(polished, slot="people"))
    assert written(narrator, socket, said) == [kept]
    assert narrator.get("/api/memoir-state")["slots"]["childhood"]["people"]["snippet"] == kept


def test_in_their_own_words_a_short_answer_still_reads_as_prose_and_two_stages_stay_apart(narrator, socket, model):
    narrator.call("PATCH", "/api/memoir-state", {"style": "verbatim"})
    both = passage("儿时我放牛。")["passages"] + passage("后来我进了纺织厂。", "career")["passages"]
    model.answers("memoir", passage("我长在京城。", slot="place"), {"passages": both})
    [short] = written(narrator, socket, "北京")
    assert ("北京" in short, len(short) > 5) == (True, True)
    assert written(narrator, socket, "小时候我放牛。后来就进了纺织厂。")[1:] == ["小时候我放牛。", "后来就进了纺织厂。"]


def test_small_talk_stays_out_and_a_message_that_the_model_garbles_goes_in_as_said(narrator, socket, model):
    model.answers("memoir", {"passages": []}, *[{"error": "?"}] * 6)
    assert written(narrator, socket, "你好呀") == []
    assert written(narrator, socket, "我小时候常去河边摸鱼。") == ["我小时候常去河边摸鱼。"]


def test_a_long_message_is_never_cut_short_by_polishing(narrator, socket, model):
    model.answers("memoir", passage("太长不写。"))
    assert written(narrator, socket, said := "我们走了很远的路。" * 1000) == [said]


def test_prompts_stay_bounded_as_the_book_grows(narrator, socket, model):
    for number in range(80):
        socket.tell(f"第{number:02}件事。" + "很长的往事。" * 50)
    assert len(narrator.passages()) == 80
    for purpose in ("interview", "memoir"):
        sizes = [len(asked.text) for asked in model.asked(purpose)]
        assert sizes[-1] < sizes[50] + 100
    assert len(model.asked("title")) <= 3


def test_slots_follow_corrections(narrator, socket, model):
    model.answers("memoir", passage("我住在南京。", slot="place"))
    written(narrator, socket, "我住在南京。")
    path = f"/api/passages/{narrator.passages()[0]['id']}"
    narrator.call("PATCH", path, {"text": "我住在北京。"})
    assert narrator.get("/api/memoir-state")["slots"] == {"childhood": {"place": {"snippet": "我住在北京。"}}}
    narrator.call("PATCH", path, {"category": "career"})
    assert [(c["category"], c["content"]) for c in narrator.get("/api/chapters")] == [("career", "我住在北京。")]
    assert narrator.get("/api/memoir-state")["slots"] == {}


def test_a_deleted_passage_stays_out_of_the_book_its_title_and_later_prompts(ibbot, narrator, socket, model):
    model.answers("interview", {"messages": ["偷瓜之后呢？"]})
    model.answers("memoir", passage("我偷过瓜。", slot="turning_event"))
    model.answers("title", {"title": "偷瓜记"})
    written(narrator, socket, "我偷过瓜。")
    eventually(lambda: narrator.get("/api/chapters")[0]["title"] == "偷瓜记")
    narrator.call("DELETE", f"/api/passages/{narrator.passages()[0]['id']}")
    model.requests.clear()
    assert written(narrator, socket, "我常放牛。") == ["我常放牛。"]
    socket.end()
    assert not any("瓜" in asked.text for asked in model.requests)
    assert "瓜" not in ibbot.get("/api/book", narrator.token).text


def test_nothing_automatic_changes_a_title_that_the_narrator_set(narrator, socket):
    written(narrator, socket, "一")
    narrator.call("PATCH", f"/api/chapters/{narrator.get('/api/chapters')[0]['id']}", {"title": "我的小时候"})
    for text in "二三四五":
        socket.tell(text)
    socket.end()
    assert narrator.get("/api/chapters")[0]["title"] == "我的小时候"


def test_the_book_comes_in_four_formats_and_the_familys_link_can_be_revoked(ibbot, narrator, socket):
    written(narrator, socket, "院里有棵枣树<script>。")
    books = {kind: ibbot.get("/api/book", narrator.token, format=kind) for kind in ("md", "html", "epub", "docx")}
    assert all("王秀兰的回忆录" in books[kind].text for kind in ("md", "html"))
    for kind in ("epub", "docx"):
        archive = zipfile.ZipFile(io.BytesIO(books[kind].content))
        assert any("枣树".encode() in archive.read(name) for name in archive.namelist())
    url = narrator.call("POST", "/api/book/share")["url"]
    page = ibbot.http.get(url)
    assert ("枣树" in page.text, "<script>" in page.text) == (True, False)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    narrator.call("DELETE", "/api/book/share")
    assert ibbot.http.get(url).status_code == 404


@pytest.mark.parametrize("answer", [{"passages": []}, passage("小时候很苦。")])
def test_a_story_that_the_model_drops_or_sums_up_goes_in_as_said(narrator, socket, model, answer):
    model.answers("memoir", answer)
    assert written(narrator, socket, said := "我小时候天天跟着奶奶去河边洗衣裳。" * 15) == [said]


def test_a_passage_deleted_while_its_reply_is_being_made_stays_out_of_later_prompts(narrator, socket, model):
    model.answers("interview", held := Held({"messages": ["偷瓜之后呢？"]}))
    socket.send("text", text="我偷过瓜。")
    held.reached.wait(10)
    narrator.call("DELETE", f"/api/passages/{narrator.passages()[0]['id']}")
    held.release.set()
    socket.reply()
    socket.tell("我常放牛。")
    assert not any("瓜" in asked.text for asked in model.asked("interview")[1:])

import asyncio
import random

import pytest

from domain.conversation import Said
from domain.life import Subject
from handlers.memoir.rules.bank import ENTRIES
from handlers.memoir.rules.titles import title_for
from handlers.memoir.rules.writing import as_prose, declines, drafts
from handlers.memoir.writers import RuleWriter, Source


def written(question_id, text):
    language = "en" if text.isascii() else "zh"
    asked = ENTRIES[question_id].question(language)
    return drafts(text, language, asked, asked.subject.stage)


@pytest.mark.parametrize(
    ("question_id", "text", "prose"),
    [
        ("childhood.place.where", "北京", "我是在北京长大的。"),
        ("childhood.place.where", "好像是北京", "我好像是在北京长大的。"),
        ("childhood.place.where", "A farm", "I grew up on a farm."),
        ("childhood.people.closest", "my grandmother", "As a child I was closest to my grandmother."),
        ("career.first_job.when", "1958年", "我开始做事那年是1958年。"),
        ("family.partner.married", "是的", "后来我成了家。"),
        ("family.children.any", "没有", "我没有孩子。"),
        ("belief.influence.who", "奶奶", "这一生对我影响最大的是奶奶。"),
    ],
)
def test_a_short_answer_is_framed_by_its_question(question_id, text, prose):
    [draft] = written(question_id, text)
    assert (draft.text, draft.stage) == (prose, question_id.split(".")[0])


@pytest.mark.parametrize(
    "text", ["你好", "谢谢你", "你是真人吗？", "记不清了", "是的", "Are you a robot?", "ok", "", "……"]
)
def test_talk_stays_out_of_the_book(text):
    assert written("childhood.place.where", text) == []


def test_what_follows_a_lapse_of_memory_is_kept():
    [draft] = written("education.school.age", "记不清了，大概是七岁上的学")
    assert "大概是七岁上的学" in draft.text


@pytest.mark.parametrize(
    ("question_id", "text", "stages"),
    [
        ("childhood.turning_event.unforgotten", "姐姐结婚那天，我躲在桌子底下吃糖", ["childhood"]),
        ("career.first_job.wages", "I gave the whole lot to my mother", ["career"]),
        ("childhood.place.where", "我在纺织厂干了三十年", ["career"]),
        ("childhood.place.where", "我小时候住在乡下。我和老伴是七二年结的婚。", ["childhood", "family"]),
    ],
)
def test_an_answer_stays_with_its_question_unless_it_clearly_leaves(question_id, text, stages):
    assert [draft.stage for draft in written(question_id, text)] == stages


def test_only_a_whole_refusal_declines():
    assert all(map(declines, ["跳过", "不想说这个", "记不清了", "I'd rather not", "next question"]))
    assert not any(map(declines, ["没有", "你好", "我不记得我爸的样子", "记不清了，大概七岁"]))


def test_an_answer_to_a_model_is_framed_only_by_its_slot():
    place = Subject("childhood", "place")
    assert as_prose("Leeds", "en", place) == "When I think of where I grew up, I think of Leeds."
    assert as_prose("我小时候住在北京", "zh", place) == "我小时候住在北京。"
    assert as_prose("是的", "zh", place) == ""


def test_nothing_told_is_lost():
    told = [
        "我爸在码头扛包。",
        "后来我考上了师范。",
        "那年冬天特别冷。",
        "我儿子在深圳。",
        "做人要讲良心。",
        "他说：“走吧。”",
    ]
    chance = random.Random(5)
    for _ in range(200):
        chosen = chance.sample(told, chance.randint(1, 4))
        book = "".join(draft.text for draft in written(chance.choice(list(ENTRIES)), "".join(chosen)))
        assert all(sentence.rstrip("。") in book for sentence in chosen)


def test_a_title_comes_from_what_is_affirmed():
    assert title_for("childhood", ["我在胡同里长大。"], "zh") == "胡同里的童年"
    assert title_for("career", ["I worked at the cotton mill."], "en") == "The Years at the Cotton Mill"
    assert title_for("education", ["I never went to college."], "en") == "Learning My Way"


def test_a_loose_yes_or_no_invents_nothing():
    assert written("family.partner.married", "好") == []
    [draft] = written("family.partner.married", "没有，我们是八零年才结的婚")
    assert draft.text == "我们是八零年才结的婚。"


@pytest.mark.parametrize(
    ("question_id", "text", "prose"),
    [
        ("belief.regret.wish", "等一下，我去吃个药", ""),
        ("family.turning_event.after", "Hang on, someone's at the door", ""),
        ("childhood.daily_life.play", "We had no toys. What did you play?", "We had no toys."),
        ("childhood.daily_life.play", "我天天打猪草。你小时候玩什么？", "我天天打猪草。"),
        ("childhood.turning_event.after", "我爹三天没吃东西。唉，不说了", "我爹三天没吃东西。"),
        ("belief.regret.any", "没有，就是没让我爹过上好日子", "就是没让我爹过上好日子。"),
        ("education.turning_event.exam", "我考了三回，过了", "我考了三回，过了。"),
        ("family.turning_event.after", "我回来了，娘已经不在了", "我回来了，娘已经不在了。"),
        (
            "career.hardship.through",
            "Never, in all my life, had I been so cold",
            "Never, in all my life, had I been so cold.",
        ),
        ("education.school.where", "村小", "我最早是在村小念的书。"),
        ("career.first_job.wages", "给我娘扯了块布", "头一回挣到的钱，给我娘扯了块布。"),
    ],
)
def test_the_book_has_the_story_whole_and_none_of_the_talk(question_id, text, prose):
    assert "".join(draft.text for draft in written(question_id, text)) == prose


def test_a_relative_who_helped_is_no_change_of_stage():
    assert [draft.stage for draft in written("education.interests.began", "My sister took me")] == ["education"]


def test_a_very_long_message_leaves_the_event_loop_free():
    async def turns_while_writing():
        source = Source(Said("m", "我们走了很远的路。" * 3000), "zh", "childhood", "verbatim", "")
        writing, turns = asyncio.ensure_future(RuleWriter().write(source)), 0
        while not writing.done():
            await asyncio.sleep(0.001)
            turns += 1
        return turns

    assert asyncio.run(turns_while_writing()) > 2
    assert not declines("跳过，" * 1000)

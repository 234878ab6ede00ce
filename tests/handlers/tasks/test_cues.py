import random
import time

import pytest

from handlers.tasks import cues
from handlers.tasks.cues import Liking


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("帮我创建一个网站", []),
        ("我要一个网站", []),
        ("我需要做个网站", []),
        ("I need a website", []),
        ("给老王发邮件说我明天要请假", []),
        ("帮我创建一个网站，要蓝色主题，加载要快", ["要蓝色主题", "加载要快"]),
        ("帮我创建一个网站要蓝色主题", ["要蓝色主题"]),
        ("做一个蓝色主题的网站", ["蓝色主题"]),
        ("做个网站，另外必须支持手机。不要广告！", ["必须支持手机", "不要广告"]),
        ("写封邮件，语气客气一点", ["语气客气一点"]),
        ("build a site with a dark theme", ["with a dark theme"]),
        ("Write to Sam and keep it short. It must be polite.", ["keep it short", "It must be polite"]),
    ],
)
def test_requirements_are_in_the_users_words(text, expected):
    assert cues.requirements(text) == expected


def test_requirements_are_bounded():
    found = cues.requirements("，".join(f"要{number}{'很' * 150}快" for number in range(100)))
    assert [len(each) for each in found] == [cues.LONGEST_CUE] * cues.MOST_CUES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我喜欢蓝色主题", [("喜欢蓝色主题", "design")]),
        ("我平时特别喜欢爬山，不太喜欢吃辣", [("喜欢爬山", "hobby"), ("不太喜欢吃辣", "preference")]),
        ("做个网站，我讨厌加载慢的页面", [("讨厌加载慢的页面", "performance")]),
        ("以后都用中文回复", [("以后都用中文回复", "content")]),
        ("叫我小王吧", [("叫我小王", "profile")]),
        ("call me Sam", [("call me Sam", "profile")]),
        ("I really love jazz but I don't like pink", [("loves jazz", "hobby"), ("does not like pink", "design")]),
        ("My favourite food is pizza.", [("My favourite food is pizza", "preference")]),
        ("From now on, answer in English", [("From now on, answer in English", "content")]),
    ],
)
def test_likings(text, expected):
    assert cues.likings(text) == [Liking(*each) for each in expected]


@pytest.mark.parametrize(
    "text",
    [
        "我老婆喜欢红色",
        "我爱人在医院上班",
        "我喜欢什么颜色？",
        "你喜欢蓝色吗",
        "这次我喜欢红色",
        "他说，我喜欢蓝色",
        "把“我喜欢猫”翻译成英文",
        "叫我起床",
        "我想要蓝色的",
        "I'd like a website",
        "my wife likes red",
        "do I like jazz?",
        "I love it",
        "call me a taxi",
        "call me tomorrow",
        "never mind",
    ],
)
def test_wishes_questions_and_other_people_are_not_likings(text):
    assert cues.likings(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "我的邮箱是a@b.com",
        "我的邮箱：ａ＠ｂ．ｃｏｍ。",
        "发到我的邮箱 a@b.com",
        "发给我邮箱a@b.com谢谢",
        "发给老板 boss@x.com，我的邮箱是 a@b.com",
        "我的邮箱是 old@b.com，不对，我的邮箱是 a@b.com",
        "a@b.com 是我的邮箱",
        '我的邮箱是"a@b.com"',
        "can you email me at a@b.com?",
        "My email address is a@b.com.",
        "change my email to a@b.com",
    ],
)
def test_an_email_given_as_ones_own(text):
    assert cues.own_email(text) == "a@b.com"


@pytest.mark.parametrize(
    "text",
    [
        "a@b.com",
        "发给老板 boss@x.com",
        "我老板的邮箱是 boss@x.com",
        "发给我老板 boss@x.com",
        "帮我email boss@x.com",
        "我的邮箱不是 a@b.com",
        "这不是我的邮箱 a@b.com",
        "别发到我的邮箱 a@b.com",
        "我以前的邮箱是 a@b.com",
        "我的邮箱是 a@b.com 吗",
        "我的邮箱是 a@b.com？",
        "我的邮箱 a@b.com 已经不用了",
        "老王说：我的邮箱是 wang@x.com",
        "他留言“我的邮箱是 wang@x.com”",
        "发到我的邮箱，boss@x.com 也抄送一份",
        "发给我，boss@x.com",
        "用我的邮箱给 boss@x.com 发信",
        "my wife's email is w@x.com",
        "send my email to boss@x.com",
        "forward my email: boss@x.com",
        "don't email me at a@b.com",
        "Bob wrote:\nemail me at bob@x.com",
        "> my email is bob@x.com",
        "is my email a@b.com?",
        "boss@x.com is my email contact at work",
    ],
)
def test_any_other_email_is_not_ones_own(text):
    assert cues.own_email(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我住在北京市朝阳区", "北京市朝阳区"),
        ("我的地址是：上海市徐汇区漕溪路 12 号，帮我记一下", "上海市徐汇区漕溪路 12 号"),
        ("我搬到杭州了", "杭州"),
        ("I live at 12 High St. Leeds, LS1 4AB and I like tea", "12 High St. Leeds, LS1 4AB"),
        ("我妈住在北京市朝阳区", None),
        ("我不住在北京市", None),
        ("以前我住在南京", None),
        ("我住在哪个区？", None),
        ("我住院了", None),
        ("寄到北京市朝阳区", None),
        ("my address is a@b.com", None),
        ("he said I live in Paris", None),
        ("I live in fear of Mondays", None),
    ],
)
def test_own_address(text, expected):
    assert cues.own_address(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("发给a@b.com和c.d+e@f.co.uk吧，还有a@b.com", ["a@b.com", "c.d+e@f.co.uk"]),
        ("Write to <o'neil@x.org>, or 'z@x.org'.", ["o'neil@x.org", "z@x.org"]),
        ("renée@x.org", []),
        ("smtp://user:secret@mail.example.com", []),
        ("@someone a@b 5@3.50", []),
    ],
)
def test_emails(text, expected):
    assert cues.emails(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "你好呀！",
        "好久不见",
        "谢谢你，辛苦了",
        "你是谁？",
        "你都会做什么",
        "你喜欢什么颜色",
        "do you have any pets?",
        "Hi there, how are you?",
        "thanks a lot 🙏",
    ],
)
def test_small_talk(text):
    assert cues.is_small_talk(text)


@pytest.mark.parametrize(
    "text", ["", "？", "你好，帮我做个网站", "谢谢，我喜欢蓝色", "hi, email Bob", "history", "hiyo"]
)
def test_not_small_talk(text):
    assert not cues.is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "改成绿色",
        "标题再大一点",
        "不错，把图片去掉吧",
        "字太小了",
        "make it green",
        "Could you add a contact form?",
        "shorter",
    ],
)
def test_revisions(text):
    assert cues.is_revision(text)


@pytest.mark.parametrize(
    "text",
    [
        "帮我做个网站，背景换成绿色",
        "我喜欢字大一点",
        "我的邮箱改成 a@b.com",
        "把闹钟改成七点",
        "谢谢",
        "make a website",
        "I like green",
        "add milk to my shopping list",
    ],
)
def test_not_revisions(text):
    assert not cues.is_revision(text)


EVERY_CUE = [
    cues.requirements,
    cues.likings,
    cues.own_email,
    cues.own_address,
    cues.emails,
    cues.is_small_talk,
    cues.is_revision,
]


@pytest.mark.parametrize(
    "piece", ["a", "a.", "a@", " ", "哈", "我住在", "我的邮箱是a@b.com吗", "要,", "“", "-", "with "]
)
def test_the_longest_text_is_read_quickly(piece):
    started = time.process_time()
    for cue in EVERY_CUE:
        cue(piece * (100_000 // len(piece)))
        cue(piece * (200 // len(piece)))
    assert time.process_time() - started < 2


def test_whatever_is_found_was_typed():
    pieces = [
        "我的邮箱是",
        "我住在",
        "北京市",
        "a@b.com",
        "老板",
        "不",
        "要",
        "蓝色",
        "我喜欢",
        ",",
        "。",
        " ",
        "with ",
        "\n",
    ]
    chance = random.Random(7)
    for _ in range(1000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        found = [*cues.requirements(text), *cues.emails(text), *(liking.summary for liking in cues.likings(text))]
        assert all(each and each in " ".join(text.split()) for each in found), text
        assert cues.own_email(text) in [None, *cues.emails(text)], text
        assert (cues.own_address(text) or "") in text

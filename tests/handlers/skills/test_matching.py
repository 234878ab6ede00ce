import random
import time
from pathlib import Path

import pytest

from benchmarks import routing
from handlers.skills.library import SkillLibrary
from handlers.skills.matching import Matcher
from handlers.skills.skill import Skill

SITE, MAIL = "aiweb-skill.md", "mail-skill.md"
BUNDLED = list(SkillLibrary(routing.SKILLS).scan().offered)


def skill(name, description, *examples, counterexamples=()):
    return Skill(
        id=name, name=name, description=description, folder=Path(), examples=examples, counterexamples=counterexamples
    )


OWN = [
    skill("weekly-report", "Reads git commits and writes a weekly report, then sends it by email."),
    skill("周报", "总结本周的工作记录，生成周报。"),
    skill("translator", "Translates text between Chinese and English."),
    skill("weather", "Current conditions and forecasts for a city."),
    skill("天气", "查询城市的天气预报"),
    skill("shrink", "压缩图片"),
    skill("billing", "For the shop.", "帮我开一张发票", "Create an invoice for Acme", "生成上个月的发票"),
    skill("pptx", "Use this skill when the user wants to create or edit presentations or slides."),
    skill("recipes", "根据现有食材推荐菜谱"),
    skill("code-review", "Reviews pull requests for bugs and style."),
    skill("minutes", "把录音整理成会议纪要"),
    skill("poet", "Writes poems.", "写一首诗", counterexamples=("write a poem analysis", "write a wedding poem")),
]


def many_skills(count):
    chance = random.Random(1)

    def noun():
        return "".join(chr(chance.randrange(0x6C00, 0x6E00)) for _ in range(2))

    return [
        skill(
            f"widget{number}",
            f"Creates a widget{number} from the user's notes and saves it as a file. 根据用户的资料生成{noun()}。",
            f"make a widget{number} for my team",
            f"帮我做一个{noun()}",
            f"给老板写一份{noun()}",
        )
        for number in range(count)
    ]


@pytest.fixture(scope="module")
def matcher():
    return Matcher(BUNDLED + OWN)


def ids(skills):
    return [each.id for each in skills]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("帮我创建一个网站", [SITE]),
        ("建个网站，然后把链接发到我邮箱", [SITE, MAIL]),
        ("build a site and mail me the link", [SITE, MAIL]),
        ("email the team, then build a landing page", [MAIL, SITE]),
        ("公司官网首页\n要有产品介绍", [SITE]),
        ("做个产品介绍页", [SITE]),
        ("帮我做个网占", [SITE]),
        ("sned an emial to Paul", [MAIL]),
        ("ＢＵＩＬＤ ａ ｗｅｂｓｉｔｅ", [SITE]),
        ("发邮件告诉小张做个网站", [MAIL]),
        ("不要发邮件，做个网站就行", [SITE]),
        ("做个翻译网站", [SITE]),
        ("make a weather website", [SITE]),
    ],
)
def test_finds_bundled_skills_in_the_order_asked(matcher, text, expected):
    assert ids(matcher.match(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write my weekly report", ["weekly-report"]),
        ("can you put together the report for this week?", ["weekly-report"]),
        ("帮我写一下这周的周报", ["周报"]),
        ("本周周报", ["周报"]),
        ("写好周报然后发到我邮箱", ["周报", MAIL]),
        ("把周报用邮件发给老板", [MAIL]),
        ("translate this into French: I need a website", ["translator"]),
        ("把这个网页翻译成中文", ["translator"]),
        ("what's the weather in Oslo?", ["weather"]),
        ("明天上海天气怎么样", ["天气"]),
        ("查下天气", ["天气"]),
        ("帮我压缩一下这张图片", ["shrink"]),
        ("给客户开张发票", ["billing"]),
        ("I need an invoice for March", ["billing"]),
        ("make some slides about owls", ["pptx"]),
        ("create a presentation", ["pptx"]),
        ("推荐个菜谱", ["recipes"]),
        ("review my pull request", ["code-review"]),
        ("帮我写会议纪要", ["minutes"]),
        ("write a poem about rain", ["poet"]),
    ],
)
def test_finds_a_users_own_skills(matcher, text, expected):
    assert ids(matcher.match(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "查一下我的邮件",
        "我的邮箱是 a@b.com",
        "我喜欢蓝色的网站",
        "这个网站打不开",
        "不要建网站",
        "发个微信给老王",
        "how much does a website cost",
        "text mom",
        "open the BBC website",
        "write a report on whales",
        "show my commits",
        "总结一下这篇文章",
        "周报写完了",
        "今天天气真好",
        "删除这张图片",
        "don't translate it",
        "write a wedding poem",
    ],
)
def test_starts_nothing_for_a_near_miss(matcher, text):
    assert matcher.match(text) == []


def test_two_skills_that_fit_equally_start_neither():
    twins = [skill("one", "Makes posters."), skill("two", "Makes posters.")]
    assert ids(Matcher(twins[:1]).match("make a poster")) == ["one"]
    assert Matcher(twins).match("make a poster") == []


def test_a_narrower_skill_takes_only_the_requests_that_name_it():
    matcher = Matcher([*BUNDLED, skill("wedding-site", "Builds a wedding site.")])
    assert ids(matcher.match("build a site for our wedding")) == ["wedding-site"]
    assert ids(matcher.match("build a site for our shop")) == [SITE]


def test_every_bundled_example_starts_its_skill_and_no_counterexample_does(matcher):
    for each in BUNDLED:
        assert [text for text in each.examples if ids(matcher.match(text)) != [each.id]] == []
        assert [text for text in each.counterexamples if each in matcher.match(text)] == []


@pytest.mark.parametrize("others", [[], OWN + many_skills(500)], ids=["alone", "in a crowd"])
def test_the_development_sentences_are_routed_well(others):
    outcomes = list(routing.route(Matcher(BUNDLED + others), routing.SENTENCES / "development.txt"))
    found = [each.found == each.expected for each in outcomes if each.expected]
    started = [bool({SITE, MAIL} & set(each.found)) for each in outcomes if not each.expected]
    assert sum(found) / len(found) >= 0.95
    assert sum(started) / len(started) <= 0.02


def test_a_shortlist_puts_the_relevant_first_and_is_padded():
    matcher = Matcher(many_skills(500) + BUNDLED + OWN)
    assert ids(matcher.shortlist("建个网站再发到我邮箱", 4))[:2] == [SITE, MAIL]
    assert ids(matcher.shortlist("上次那个发票好像有点问题", 1)) == ["billing"]
    assert ids(matcher.shortlist("hmm", 2)) == ["widget0", "widget1"]
    assert matcher.shortlist("hmm", 0) == []
    assert len(matcher.shortlist("hmm", 9999)) == 500 + len(BUNDLED + OWN)


def test_a_request_is_found_at_either_end_of_a_long_text(matcher):
    material = "本店创立于一九八零年。" * 9000
    assert ids(matcher.match(f"帮我做个网站。{material}")) == [SITE]
    assert ids(matcher.match(f"{material}把以上内容做成网页")) == [SITE]


@pytest.mark.parametrize(
    "piece", ["a", "a.", "a@", " ", "网", "做个网站", "发给", "make a site and ", "“", "ﷺ", "的猫"]
)
def test_the_longest_text_is_read_quickly(matcher, piece):
    started = time.process_time()
    matcher.shortlist(piece * (100_000 // len(piece)), 5)
    assert time.process_time() - started < 0.5


def test_any_jumble_gives_distinct_skills_that_lead_the_shortlist(matcher):
    pieces = [*"做个发给的不了吗把和能说，。?\x00😀", "网站", "邮件", "翻译", "a@b.com"]
    pieces += ["make", "a", "site", "email", "to", "and", "that", "by"]
    chance = random.Random(3)
    for _ in range(1500):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(0, 10)))
        found = ids(matcher.match(text))
        assert len(found) == len(set(found)), text
        assert ids(matcher.shortlist(text, 20))[: len(found)] == found, text
        assert ids(Matcher([skill(text, text, text, counterexamples=(text,))]).shortlist(text, 5)) == [text]

import random
import re
import runpy
from html import unescape
from pathlib import Path

import pytest

SCRIPT = "aiweb/build_site.py"
colours = runpy.run_path(str(Path(__file__).parents[2] / "skills/aiweb/site_colours.py"))


class Site:
    def __init__(self, result, folder):
        assert result.returncode == 0, result.stderr
        self.reply = result.stdout
        self.page = (folder / "index.html").read_text("utf-8")
        self.style = (folder / "style.css").read_text("utf-8")
        self.name = unescape(re.search(r"<title[^>]*>(.*)</title>", self.page)[1])
        self.look = re.search(r"palette: (.*) \*/", self.style)[1]


@pytest.fixture
def ask(run_entry, tmp_path):
    return lambda request, **task: Site(run_entry(SCRIPT, request, **task), tmp_path)


def test_a_site_is_whole_and_says_how_it_was_made(ask):
    site = ask("帮我创建一个网站")
    assert "http://localhost/files/abc/index.html" in site.reply.splitlines()
    assert "未使用模型" in site.reply
    assert set(re.findall(r'href="#(\w+)"', site.page)) <= set(re.findall(r'id="(\w+)"', site.page))
    assert set(re.findall(r"var\((--[\w-]+)", site.style)) <= set(re.findall(r"(--[\w-]+):", site.style))
    assert "http" not in site.page + site.style


@pytest.mark.parametrize(
    ("request_text", "name", "words"),
    [
        ("帮我创建一个网站", "我的网站", "欢迎来访"),
        ("给我的面包店做个网页", "我的面包店", "蛋糕"),
        ("创建一个名为红星科技的公司官网", "红星科技", "服务"),
        ("做一个蓝色主题的个人博客", "个人博客", "随笔"),
        ("给我做个关于黄山的网站，做好后发给我", "黄山", "欢迎来访"),
        ("做个婚礼网站", "婚礼", "相见"),
        ("Build me a fast-loading website", "My Website", "Welcome"),
        ("Create a dark blue portfolio site", "Portfolio", "Selected work"),
        ("Make a blog called Daily Bread and send me the link", "Daily Bread", "Essays"),
        ("I need a site for my green tea shop", "My Green Tea Shop", "menu"),
    ],
)
def test_the_name_and_words_come_from_the_request(ask, request_text, name, words):
    site = ask(request_text)
    assert site.name == name
    assert words in site.page


@pytest.mark.parametrize(
    ("request_text", "task", "look"),
    [
        ("做个绿色的网站", {"notes": ["喜欢紫色"]}, "green, light"),
        ("做个网站", {"notes": ["喜欢紫色", "特别喜欢橙色", "我的车是红色"]}, "orange, light"),
        ("做个网站", {"notes": ["喜欢紫色", "喜欢红色", "不喜欢红色"]}, "purple, light"),
        ("做个网站", {"notes": ["不喜欢蓝色"]}, "green, light"),
        ("做个红色的网站", {"notes": ["不喜欢红色"]}, "red, light"),
        ("做个网站", {"requirements": ["深色主题", "用#f60"]}, "#ff6600, dark"),
        ("Make a site, not red", {"notes": ["I like red"], "metadata": {"preferred_theme": "dark"}}, "blue, dark"),
        ("Make a site with a light theme", {"metadata": {"preferred_theme": "dark"}}, "blue, light"),
        ("Make a site called Red Rock", {}, "blue, light"),
    ],
)
def test_the_weightiest_taste_sets_the_look(ask, request_text, task, look):
    assert ask(request_text, **task).look == look


@pytest.mark.parametrize(
    ("text", "colour"),
    [
        ("不喜欢红色和绿色", None),
        ("红色太刺眼", None),
        ("喜欢红酒和绿茶", None),
        ("不要红色要蓝色", "blue"),
        ("别用红色，紫的吧", "purple"),
        ("把蓝色换成绿色", "green"),
        ("改成蓝色和黄色", "blue"),
        ("喜欢深蓝色", "navy"),
        ("I don't really like red", None),
        ("anything but red", None),
        ("green instead of red", "green"),
        ("not red but teal", "teal"),
        ("change it from blue to pink", "pink"),
    ],
)
def test_a_mention_of_a_colour_is_not_always_a_wish(text, colour):
    assert colours["taste_in"](text).colour == colour


def test_text_is_readable_in_any_colour():
    chance = random.Random(5)
    for colour in [*colours["COLOURS"], "#000000", "#ffffff", *(f"#{chance.getrandbits(24):06x}" for _ in range(150))]:
        for theme in ("light", "dark"):
            shades = colours["palette"](colour, theme)
            pairs = [(ink, ground) for ink in ("text", "muted", "accent-text") for ground in ("page", "card", "soft")]
            for ink, ground in [*pairs, ("on-accent", "accent")]:
                assert colours["contrast"](shades[ink], shades[ground]) >= 4.5, (colour, theme, ink, ground)


@pytest.mark.parametrize(
    "request_text",
    [
        "做个网站，把链接发到我的邮箱",
        "做个网站，不要放我的邮箱和地址",
        "做个网站，我的邮箱是 me@example.com",
        "做个网站，我的地址是朝阳区解放路",
        "Make a site with a gallery and send it to my email",
    ],
)
def test_private_details_stay_off_the_page(ask, request_text):
    page = ask(request_text).page
    assert "example.com" not in page
    assert "朝阳" not in page


def test_details_are_shown_when_asked_for(ask):
    page = ask("做个网站，放上我的邮箱和地址，电话是 010-5555 0100").page
    assert all(detail in page for detail in ("me@example.com", "北京市朝阳区", "010-5555 0100"))


def test_user_text_is_escaped(ask):
    name = r"<script>x</script> & $lang \1"
    site = ask(f'Make a site called "{name}"')
    assert site.name == name
    assert "<script" not in site.page


@pytest.mark.parametrize("follow_up", ["改成绿色", "make it green", "我想要一个绿色的页面"])
def test_a_new_colour_keeps_the_rest(ask, follow_up):
    before = ask("给我的面包店做个深色网页，名字叫麦香小屋")
    after = ask(follow_up, notes=["喜欢紫色", "喜欢浅色主题"])
    assert (after.look, after.page) == ("green, dark", before.page)


def test_a_new_name_keeps_the_rest(ask):
    before, after = ask("做个网站，名字叫旧名"), ask("名字改成红色海洋")
    assert (after.page, after.style) == (before.page.replace("旧名", "红色海洋"), before.style)


def test_a_second_site_starts_afresh(ask):
    ask("给我的面包店做个网页")
    assert "面包" not in ask("再做一个博客").page


def test_what_cannot_be_done_is_said(ask, run_entry):
    assert "没有做到：要有购物车" in ask("做个网站，要有购物车").reply
    assert "Not done: add a gallery" in ask("make it green and add a gallery").reply
    refused = run_entry(SCRIPT, "加一个红色的按钮")
    assert refused.returncode == 1
    assert "没有改动" in refused.stderr


def test_a_misspelt_word_for_a_site_still_asks_for_a_new_one(ask):
    assert "没有做到" not in ask("帮我做个网占").reply
    assert "没有做到：要有购物车。" in ask("再做一个往站，要有购物车").reply
    assert "Not done" not in ask("build me a webiste").reply
    assert ask("做个网站，名字叫全网占").name == "全网占"


def test_a_change_needs_a_site_that_the_script_made(run_entry, tmp_path):
    assert "no site to change" in run_entry(SCRIPT, "make it green").stderr
    (tmp_path / "index.html").write_text("<h1>By a model</h1>")
    assert "left alone" in run_entry(SCRIPT, "make it green").stderr
    assert (tmp_path / "index.html").read_text() == "<h1>By a model</h1>"

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.errors import Invalid
from domain.preferences import Preference
from projections.preference_file import parse, render
from projections.preferences import UserPreferences

EXAMPLE = (Path(__file__).parents[1] / "handlers/preferences/user123.md").read_text()
CREATED, UPDATED, NOW = "2024-01-01T00:00:00.000Z", "2024-01-01T12:00:00.000Z", "2030-01-01T00:00:00.000Z"
USER123 = UserPreferences(
    "user123",
    "user@example.com",
    "北京市朝阳区",
    [
        Preference("喜欢蓝色主题", "design", "用户表示喜欢蓝色系的网站设计", UPDATED),
        Preference("需要快速加载", "performance", "用户强调网站加载速度要快", UPDATED),
    ],
    ["2024-01-01T10:00:00.000Z: 用户表示喜欢蓝色主题", "2024-01-01T11:00:00.000Z: 用户需要快速加载的网站"],
    {},
    CREATED,
    UPDATED,
)

SYNTAX = [*'\n\r\t\x1c\x85\u2028\u3000\ufeff "\\#＃-－*•+()（）:：、.1aA无', "## 历史记录", "邮箱", "创建时间", "<!--"]
SYNTAX += ["null", "true", "1.10", "\\u0000", " (design): ", "- ", "1. ", "[]"]
any_text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
texts = any_text | st.lists(st.sampled_from(SYNTAX), max_size=5).map("".join)
words = texts.filter(bool)
values = st.recursive(
    texts | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
users = st.builds(
    UserPreferences,
    user_id=texts.filter(str.strip),
    email=st.sampled_from([None, "a@b.cn", "#x@b.cn", "*@b", "-@b", "张三@例子.中国"]),
    address=st.none() | words,
    preferences=st.lists(st.builds(Preference, words, words, texts, st.just(UPDATED)), max_size=3),
    history=st.lists(texts, max_size=3),
    metadata=st.dictionaries(texts, values, max_size=3),
    created_at=st.just(CREATED),
    updated_at=st.just(UPDATED),
)


def test_the_example_reads_as_exactly_its_content():
    assert parse(EXAMPLE, NOW) == USER123


def test_the_example_is_written_back_letter_for_letter():
    assert render(USER123) == EXAMPLE


@settings(max_examples=300)
@given(users)
def test_any_text_comes_back_as_it_was_and_forges_no_line(user):
    text = render(user)
    assert parse(text, NOW) == user
    assert len(text.splitlines()) == 12 + len(user.metadata) + len(user.preferences) + len(user.history)


@pytest.mark.parametrize(
    "clean, typed",
    [
        ("\n", "\r\n"),
        ("\n", " \u3000\n\n"),
        ("\n", "\n  "),
        (": 用户表示喜欢蓝色系", "：用户表示喜欢蓝色系"),
        ("邮箱: user@example.com", "- 邮箱 ：user＠example。com"),
        (" (design): ", "（Design）："),
        ("# 用户偏好文件 - ", "＃用户偏好文件——"),
        ("## 偏好记录", "---\n### 偏好记录："),
        ("\n- ", "\n* "),
        ("\n- ", "\n1. "),
        ("\n- ", "\n1、"),
        ("\n2024", "\n- 2024"),
        ("## 历史记录\n", "## 历史记录\n（暂无）\n"),
        (f"创建时间: {CREATED}", "创建时间：2024-01-01 08：00+08：00"),
    ],
)
def test_a_file_as_people_type_it_reads_the_same(clean, typed):
    assert clean in EXAMPLE
    assert parse(EXAMPLE.replace(clean, typed), NOW) == USER123


@pytest.mark.parametrize(
    "typed, value", [("dark", "dark"), ("3", 3), ("1.10", "1.10"), ("010", "010"), ("1e3", "1e3"), ("[1]", [1])]
)
def test_metadata_loses_no_digit(typed, value):
    assert parse(EXAMPLE.replace("## 元数据", f"## 元数据\nkey: {typed}"), NOW).metadata == {"key": value}


def test_a_placeholder_is_no_address():
    assert parse(EXAMPLE.replace("北京市朝阳区", "（未设置）"), NOW).address is None


@pytest.mark.parametrize(
    "clean, typed, message",
    [
        (EXAMPLE, "", "line 1: the file is empty"),
        ("# 用户偏好文件 - user123", "# Notes", "line 1: the file must start with"),
        ("user123", '" "', "line 1: the file must start with"),
        ("user123", "u" * 129, "line 1: a user id has at most 128"),
        (CREATED, "2024-01-01 08:00", "line 3: .* with its zone"),
        (CREATED, "01/02/2024", "line 3: .* is not a time"),
        ("user@example.com", "a@b.cn, c@d.cn", "line 7: .* is not an email address"),
        ("地址: ", "地址 ", "line 8: expected `name: value`"),
        ("北京", "\0", "line 8: it is not UTF-8"),
        ("北京", "北" * 100_001, "line 8: one text has at most"),
        ("## 偏好记录", "## 爱好", "line 10: the sections are"),
        (" (design)", "", "line 11: expected `- summary"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_placed_is_refused_by_line(clean, typed, message):
    with pytest.raises(Invalid, match=message):
        parse(EXAMPLE.replace(clean, typed), NOW)

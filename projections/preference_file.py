"""A user's preferences as a Markdown file, in both directions. Values are escaped, so that none can start a line."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from domain.errors import Invalid
from domain.moments import Moment, moment
from domain.preferences import Preference
from domain.text import MAX_ID, MAX_TEXT, is_email, storable
from projections.preferences import UserPreferences

METADATA, ENTRIES, HISTORY = "元数据", "偏好记录", "历史记录"
CREATED, UPDATED, EMAIL, ADDRESS = "创建时间", "更新时间", "邮箱", "地址"

_STRING = r'"(?:[^"\\]|\\.)*"'
_TITLE = re.compile(r"[#＃]\s*用户偏好文件\s*[-－—–:：]+(?P<user>.*)")
_FIELD = re.compile(rf"(?P<name>{_STRING}\s*|[^:：]+)[:：]\s*(?P<value>.*)")
_BULLET = re.compile(r"(?:[-*•·－＊]|\+\s|[0-9]{1,3}(?:\.\s|、))\s*")
_CATEGORY = re.compile(rf"[(（](?P<category>{_STRING}|[^()（）]{{1,40}})[)）]\s*(?:[:：]\s*|$)")
_LINE_BREAK = re.compile(r"[\x85\u2028\u2029]")  # those that JSON leaves as they are
_NEEDS_QUOTES = re.compile(rf'[\x00-\x1f]|{_LINE_BREAK.pattern}|^[\s"#＃<]|\s$|^{_BULLET.pattern}')
_NOTHING = {"", "无", "暂无", "未设置", "未提供", "null", "none", "undefined"}


def render(user: UserPreferences) -> str:
    lines = [
        f"# 用户偏好文件 - {_quoted(user.user_id)}",
        "",
        f"{CREATED}: {user.created_at}",
        f"{UPDATED}: {user.updated_at}",
        "",
        f"## {METADATA}",
        f"{EMAIL}: {_quoted(user.email) if user.email else ''}".rstrip(),
        f"{ADDRESS}: {_quoted(user.address) if user.address else ''}".rstrip(),
        *(f"{_name(name)}: {_value(value)}" for name, value in user.metadata.items()),
        "",
        f"## {ENTRIES}",
        *(f"- {_summary(p.summary)} ({_category(p.category)}): {_quoted(p.details)}" for p in user.preferences),
        "",
        f"## {HISTORY}",
        *map(_quoted, user.history),
    ]
    return "\n".join(lines) + "\n"


def parse(text: str, now: Moment) -> UserPreferences:
    """Raises Invalid, naming the line, rather than drop anything that it cannot place."""
    user, section = None, ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("<!--"):
            continue
        try:
            if storable(line) != line:
                raise ValueError("it is not UTF-8 text: save it as UTF-8")
            if user is None:
                user = UserPreferences(_user_id(line))
            elif line.startswith(("#", "＃")):
                section = line.strip("#＃:： \t\u3000")
                if section not in (METADATA, ENTRIES, HISTORY):
                    raise ValueError(f"the sections are {METADATA}, {ENTRIES} and {HISTORY}")
            elif not _says_nothing(line):
                _read_line(user, section, _without_bullet(line), now)
        except ValueError as error:
            raise Invalid("bad_preference_file", line=number, reason=error) from None
    if user is None:
        raise Invalid("bad_preference_file", line=1, reason="the file is empty")
    return user


def _user_id(line: str) -> str:
    title = _TITLE.fullmatch(line)
    if title is None or not (user_id := _unquoted(title["user"].strip())).strip():
        raise ValueError("the file must start with `# 用户偏好文件 - USER_ID`")
    if len(user_id) > MAX_ID:
        raise ValueError(f"a user id has at most {MAX_ID} characters")
    return user_id


def _read_line(user: UserPreferences, section: str, line: str, now: Moment) -> None:
    if section == HISTORY:
        user.history.append(_unquoted(line))
    elif section == ENTRIES:
        user.preferences.append(_entry(line, user.updated_at or user.created_at or now))
    elif field := _FIELD.fullmatch(line):
        _read_field(user, field["name"].rstrip(), field["value"])
    else:
        raise ValueError("expected `name: value`")


def _read_field(user: UserPreferences, name: str, value: str) -> None:
    given = None if _says_nothing(value) else _unquoted(value)
    if name == CREATED:
        user.created_at = given and _moment(given)
    elif name == UPDATED:
        user.updated_at = given and _moment(given)
    elif name == EMAIL:
        user.email = given and _email(given)
    elif name == ADDRESS:
        user.address = given
    else:
        user.metadata[_unquoted(name)] = _json_or_text(value)


def _entry(line: str, timestamp: Moment) -> Preference:
    quoted = re.match(_STRING, line)
    category = _CATEGORY.search(line, quoted.end() if quoted else 0)
    if category is None or not (summary := _unquoted(line[: category.start()].strip())):
        raise ValueError("expected `- summary (category): details`")
    name = category["category"].strip()
    name = _unquoted(name) if name.startswith('"') else name.lower()
    return Preference(summary, name, _unquoted(line[category.end() :]), timestamp)


def _email(text: str) -> str:
    if not is_email(email := text.replace("＠", "@").replace("．", ".").replace("。", ".")):
        raise ValueError(f"{text} is not an email address")
    return email


def _moment(text: str) -> Moment:
    with suppress(ValueError, OverflowError):
        when = datetime.fromisoformat(unicodedata.normalize("NFKC", text).upper())
        if when.tzinfo:  # without one it may be UTC or Beijing time
            return moment(when)
    raise ValueError(f"{text} is not a time with its zone, such as 2024-01-01T12:00:00Z or 2024-01-01 20:00+08:00")


def _says_nothing(text: str) -> bool:
    """A placeholder such as （暂无）, or a rule across the page."""
    return text.strip("-*()（） ").lower() in _NOTHING


def _without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _json(value: object) -> str:
    return _LINE_BREAK.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())


def _quoted(text: str) -> str:
    return _json(text) if _NEEDS_QUOTES.search(text) or _says_nothing(text) else text


def _summary(text: str) -> str:
    return _json(text) if _CATEGORY.search(text) or re.search('[(（]"', text) else _quoted(text)


def _category(text: str) -> str:
    return text if re.fullmatch(r"[\w-]{1,40}", text) and text == text.lower() else _json(text)


def _name(text: str) -> str:
    is_plain = text not in (CREATED, UPDATED, EMAIL, ADDRESS) and not re.search("[:：]", text)
    return _quoted(text) if is_plain else _json(text)


def _value(value: object) -> str:
    return _quoted(value) if isinstance(value, str) and _json_or_text(value) == value else _json(value)


def _json_or_text(text: str) -> Any:
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
    holds_nul = "\\u0000" in text.replace("\\\\", "")
    loses_digits = isinstance(value, int | float) and _json(value) != text  # a version such as 1.10
    return text if holds_nul or loses_digits else value


def _unquoted(text: str) -> str:
    value: str = _json_or_text(text) if text.startswith('"') else text
    if len(value) > MAX_TEXT:
        raise ValueError(f"one text has at most {MAX_TEXT} characters")
    return value

"""A user's preferences as a Markdown file, in both directions. Values are escaped, so that none can start a line."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from domain.errors import Invalid
from domain.moments import Moment, moment
from domain.preferences import Preference
from domain.text import MAX_ID, MAX_TEXT, is_email, storable
from projections.preferences import UserPreferences

METADATA, ENTRIES, HISTORY = "元数据", "偏好记录", "历史记录"
CREATED, UPDATED, EMAIL, ADDRESS = "创建时间", "更新时间", "邮箱", "地址"

_TITLE = re.compile(r"#\s*用户偏好文件\s*[-－—–:：]+\s?(?P<user>.+)")
_FIELD = re.compile(r'(?:[-*]\s+)?(?P<name>"(?:[^"\\]|\\.)*"|[^:：]+?)\s*[:：]\s*(?P<value>.*)')
_BULLET = re.compile(r"[-*•－]\s*")
_CATEGORY = re.compile(r"[(（](?P<category>[^()（）]{1,40})[)）]\s*(?:[:：]\s*|$)")
_NEEDS_QUOTES = re.compile(r'[\x00-\x1f\x85\u2028\u2029]|^[\s"#*<-]|\s$')
_NOTHING = {"", "无", "暂无", "未设置", "未提供", "null", "none", "undefined"}


def render(user: UserPreferences) -> str:
    lines = [
        f"# 用户偏好文件 - {_quoted(user.user_id)}",
        "",
        f"{CREATED}: {user.created_at}",
        f"{UPDATED}: {user.updated_at}",
        "",
        f"## {METADATA}",
        f"{EMAIL}: {_quoted(user.email or '')}".rstrip(),
        f"{ADDRESS}: {_quoted(user.address or '')}".rstrip(),
        *(f"{_name(name)}: {_value(value)}" for name, value in user.metadata.items()),
        "",
        f"## {ENTRIES}",
        *(f"- {_summary(p.summary)} ({p.category}): {_quoted(p.details)}" for p in user.preferences),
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
            if len(line) > 7 * MAX_TEXT or storable(line) != line:
                raise ValueError("it is too long, or is not text")
            if user is None:
                user = UserPreferences(_user_id(line))
            elif line.startswith("#"):
                section = line.strip("#:： \u3000")
                if section not in (METADATA, ENTRIES, HISTORY):
                    raise ValueError(f"the sections are {METADATA}, {ENTRIES} and {HISTORY}")
            else:
                _read_line(user, section, line, now)
        except ValueError as error:
            raise Invalid("bad_preference_file", line=number, reason=error) from None
    if user is None:
        raise Invalid("bad_preference_file", line=1, reason="the file is empty")
    return user


def _user_id(line: str) -> str:
    title = _TITLE.fullmatch(line)
    if title is None or len(user_id := _unquoted(title["user"].strip())) > MAX_ID:
        raise ValueError("the file must start with `# 用户偏好文件 - USER_ID`")
    return user_id


def _read_line(user: UserPreferences, section: str, line: str, now: Moment) -> None:
    if section and line.strip("-*()（） ").lower() in _NOTHING:
        return
    if section == HISTORY:
        user.history.append(_unquoted(_without_bullet(line)))
    elif section == ENTRIES:
        user.preferences.append(_entry(_without_bullet(line), user.updated_at or user.created_at or now))
    elif field := _FIELD.fullmatch(line):
        _read_field(user, field["name"], field["value"])
    else:
        raise ValueError("expected `name: value`")


def _read_field(user: UserPreferences, name: str, value: str) -> None:
    given = None if value.lower() in _NOTHING else _unquoted(value)
    if name == CREATED:
        user.created_at = given and _moment(given)
    elif name == UPDATED:
        user.updated_at = given and _moment(given)
    elif name == EMAIL:
        if given and not is_email(given):
            raise ValueError(f"{given} is not an email address")
        user.email = given
    elif name == ADDRESS:
        user.address = given
    else:
        user.metadata[_unquoted(name)] = _json_or_text(value)


def _entry(line: str, timestamp: Moment) -> Preference:
    quoted = re.match(r'"(?:[^"\\]|\\.)*"', line)
    category = _CATEGORY.search(line, quoted.end() if quoted else 0)
    if category is None or not (summary := _unquoted(line[: category.start()].strip())):
        raise ValueError("expected `- summary (category): details`")
    return Preference(summary, category["category"].strip().lower(), _unquoted(line[category.end() :]), timestamp)


def _moment(text: str) -> Moment:
    try:
        when = datetime.fromisoformat(text.upper().replace("：", ":"))
        return moment(when if when.tzinfo else when.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise ValueError(f"{text} is not a time such as 2024-01-01T12:00:00.000Z") from None


def _without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _quoted(text: str) -> str:
    return _json(text) if _NEEDS_QUOTES.search(text) or (text and text.lower() in _NOTHING) else text


def _summary(text: str) -> str:
    return _json(text) if _CATEGORY.search(text) else _quoted(text)


def _name(text: str) -> str:
    is_plain = text and text not in (CREATED, UPDATED, EMAIL, ADDRESS) and not re.search("[:：]", text)
    return _quoted(text) if is_plain else _json(text)


def _value(value: object) -> str:
    return _quoted(value) if isinstance(value, str) and value and _json_or_text(value) == value else _json(value)


def _json_or_text(text: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text) if "\\u0000" not in text else text
    return text


def _unquoted(text: str) -> str:
    value = _json_or_text(text) if text.startswith('"') else text
    return value if isinstance(value, str) else text

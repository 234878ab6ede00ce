"""Reading a setting's value. Each reader raises a ValueError that says what the value must be."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from domain.text import is_email
from scripts.problems import Problem

T = TypeVar("T")

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SECONDS |= {"毫秒": 0.001, "秒": 1, "分": 60, "分钟": 60, "小时": 3600, "天": 86400}


def checked(name: str, parse: Callable[[str], T], text: str) -> T:
    if text.startswith(("“", "”", "‘", "’", "「", "＂")):  # as a Chinese input method types them
        raise Problem(f"{name} must be written without typographic quotes")
    try:
        return parse(text)
    except ValueError as expected:
        raise Problem(f"{name} must be {expected}") from None  # not its value: that may be a secret


def duration(text: str) -> float:
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)\s*(\D+)", _plain(text))
    if not found or found[2] not in _SECONDS or not 0 < (seconds := float(found[1]) * _SECONDS[found[2]]) < 1e9:
        raise ValueError("a duration above zero with a unit, such as 2000ms, 5s, 300m or 300分钟")
    return seconds


def count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", _plain(text)) or not int(text):
        raise ValueError("a whole number above zero")
    return int(text)


def one_of(**meanings: Any) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        if _plain(text) not in meanings:
            raise ValueError(" or ".join(meanings))
        return meanings[_plain(text)]

    return parse


def folder(text: str) -> Path:
    with suppress(RuntimeError, OSError):  # an unknown ~user, a loop of links, or a place that we may not look in
        path = Path(text).expanduser().resolve()
        if next(place for place in (path, *path.parents) if place.exists()).is_dir():
            return path
    raise ValueError(f"a folder, or a place where one can be made, and {text} is neither")


def file(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ValueError(f"a file's path, and the ~ of {text} is nobody's home") from None


def url(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        try:
            parts = urlsplit(text)
            if parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", text):
                return text.rstrip("/")
        except ValueError:
            pass
        raise ValueError(f"a URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}")

    return parse


def origins(text: str) -> tuple[str, ...]:
    found = tuple(web_url(part.strip()) for part in _plain(text).replace("、", ",").split(",") if part.strip())
    if any(urlsplit(origin)[2:] != ("", "", "") or "@" in origin or "*" in origin for origin in found):
        raise ValueError("origins with no path or wildcard, such as https://example.com, parted by commas")
    return found


def base_url(text: str) -> str:
    if web_url(text).endswith("/chat/completions"):
        raise ValueError("the endpoint's URL without /chat/completions, which is added")
    return web_url(text)


def database_url(text: str) -> str:
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("a postgresql:// URL, or left out for SQLite")
    return text


def mailbox(text: str) -> str:
    if not is_email(parseaddr(text)[1]) or not text.isprintable():
        raise ValueError("an email address, alone or as Name <address>")
    return text


def secret(text: str) -> str:
    if len(text) < 32:
        raise ValueError("at least 32 characters; `openssl rand -hex 32` makes one")
    return text


def api_key(text: str) -> str:
    if not re.fullmatch("[!-~]+", text):
        raise ValueError("the key alone, with no spaces or typographic quotes")
    return text


web_url = url("http", "https")
switch = one_of(true=True, false=False, yes=True, no=False, on=True, off=False, **{"1": True, "0": False})


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()

"""Settings: from the environment, then `.env`. Each field's name, in capitals, is its variable."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from email.utils import parseaddr
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import urlsplit

from dotenv.parser import parse_stream
from msgspec import Struct

from domain.text import is_email
from scripts.problems import Problem

T = TypeVar("T")

DEFAULT_AGENTS_FILE = "./agents.toml"

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SECONDS |= {"毫秒": 0.001, "秒": 1, "分": 60, "分钟": 60, "小时": 3600, "天": 86400}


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


class Settings(Struct, frozen=True, kw_only=True):
    task_dir: Annotated[Path, folder, "./tasks"]
    user_prefs_dir: Annotated[Path, folder, "./user_prefs"]
    skills_dir: Annotated[Path, folder, "./skills"]
    task_check_interval: Annotated[float, duration, "2000ms"]
    task_timeout: Annotated[float, duration, "300m"]
    max_task_history: Annotated[int, count, "1000"]
    ibbot_data_dir: Annotated[Path, folder, "./data"]
    ibbot_database_url: Annotated[str | None, database_url, None]
    ibbot_secret_key: Annotated[str | None, secret, None]
    ibbot_model: Annotated[str | None, str, None]
    ibbot_model_timeout: Annotated[float, duration, "10m"]
    openai_base_url: Annotated[str | None, base_url, None]
    openai_api_key: Annotated[str | None, api_key, None]
    ibbot_max_concurrent_tasks: Annotated[int, count, "100"]
    ibbot_user_daily_requests: Annotated[int, count, "1000"]
    ibbot_lease: Annotated[float, duration, "15s"]
    ibbot_smtp_url: Annotated[str | None, url("smtp", "smtp+starttls", "smtps"), None]
    ibbot_mail_from: Annotated[str | None, mailbox, None]
    ibbot_http_allow: Annotated[tuple[str, ...] | None, origins, None]
    ibbot_shell: Annotated[str, one_of(sandbox="sandbox", off="off", unconfined="unconfined"), "sandbox"]
    ibbot_agents: Annotated[Path, file, DEFAULT_AGENTS_FILE]
    ibbot_public_url: Annotated[str | None, web_url, None]
    ibbot_cors_origins: Annotated[tuple[str, ...] | None, origins, None]
    ibbot_registration: Annotated[bool, one_of(open=True, closed=False), "open"]
    ibbot_trust_local: Annotated[bool, switch, "false"]


def load_settings(environment: Mapping[str, str] = os.environ, env_file: Path = Path(".env")) -> Settings:
    in_file = read_env_file(env_file)
    _warn_of_misspellings(in_file, env_file)
    given = in_file | dict(environment)
    values: dict[str, Any] = {}
    for field, hint in get_type_hints(Settings, include_extras=True).items():
        parse, default = hint.__metadata__
        text = given.get(field.upper(), "").strip() or default
        values[field] = checked(field.upper(), parse, text) if text else None
    return Settings(**values)


def checked(name: str, parse: Callable[[str], T], text: str) -> T:
    if text.startswith(("“", "”", "‘", "’", "「", "＂")):  # as a Chinese input method types them
        raise Problem(f"{name} must be written without typographic quotes")
    try:
        return parse(text)
    except ValueError as expected:
        raise Problem(f"{name} must be {expected}") from None  # not its value: that may be a secret


def _warn_of_misspellings(names: Iterable[str], env_file: Path) -> None:
    """Only a warning, since other programs may share the file."""
    known = [field.upper() for field in Settings.__struct_fields__]
    for name in names:
        close = get_close_matches(name, known, 1, cutoff=0.85)
        if name not in known and (close or name.startswith("IBBOT")):
            hint = f"; did you mean {close[0]}?" if close else ""
            print(f"ibbot: {name} in {env_file} is not a setting, and is ignored{hint}", file=sys.stderr)


def read_env_file(env_file: Path) -> dict[str, str]:
    """A line that cannot be read stops everything: skipping it might quietly open another database."""
    if not env_file.is_file():
        return {}
    try:
        text = env_file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{env_file} is not UTF-8 text: save it as UTF-8") from None
    values = {}
    for binding in parse_stream(StringIO(text)):
        if binding.error or (
            binding.key and (binding.value is None or not re.fullmatch(r"[\w.-]+", binding.key, re.A))
        ):
            said = binding.original.string
            line = binding.original.line + said[: len(said) - len(said.lstrip())].count("\n")
            raise Problem(f"{env_file}, line {line}: expected NAME=value, with a plain = and matching quotes")
        if binding.key:
            values[binding.key.upper()] = binding.value or ""
    return values


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()

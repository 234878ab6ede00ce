"""Settings: from the environment, then `.env`. Each field's name, in capitals, is its variable."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from dotenv.parser import Binding, parse_stream
from msgspec import Struct

from scripts.problems import Problem
from scripts.setting_values import (
    api_key,
    base_url,
    checked,
    count,
    database_url,
    duration,
    file,
    folder,
    mailbox,
    one_of,
    origins,
    secret,
    switch,
    url,
    web_url,
)

DEFAULT_AGENTS_FILE = "./agents.toml"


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
        if not _is_readable(binding):
            raise Problem(
                f"{env_file}, line {_line_of(binding)}: expected NAME=value, with a plain = and matching quotes"
            )
        if binding.key:
            values[binding.key.upper()] = binding.value or ""
    return values


def _is_readable(binding: Binding) -> bool:
    if not binding.key:  # a comment, a blank line or a mistake
        return not binding.error
    return binding.value is not None and re.fullmatch(r"[\w.-]+", binding.key, re.ASCII) is not None


def _line_of(binding: Binding) -> int:
    """The parser counts from the blank lines above it."""
    text = binding.original.string
    return binding.original.line + text.removesuffix(text.lstrip()).count("\n")

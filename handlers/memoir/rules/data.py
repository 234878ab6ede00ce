"""Reading the data files beside this module."""

import re
import tomllib
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((_HERE / f"{name}.toml").read_text(encoding="utf-8"))


_SPEECH = load("words/speech")


def patterns(section: str) -> dict[str, re.Pattern[str]]:
    """A section of `speech.toml`, compiled."""
    return {name: re.compile(_any_of(choices), re.IGNORECASE) for name, choices in _SPEECH[section].items()}


def _any_of(choices: list[str]) -> str:
    return re.sub(r"<([a-z_]+)>", lambda part: f"(?:{_any_of(_SPEECH['parts'][part[1]])})", "|".join(choices))

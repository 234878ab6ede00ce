"""A skill, as read from disk."""

import re
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

# Our own spelling, then those of Claude Code, Hermes Agent and OpenClaw.
_FOLDER_PLACEHOLDER = re.compile(r"\$\{(?:CLAUDE_|HERMES_)?SKILL_DIR\}|(?<!\$)\{baseDir\}")


@lru_cache(64)
def with_folder(text: str, folder: str) -> str:
    """Put `folder` wherever the text refers to its skill's folder."""
    return _FOLDER_PLACEHOLDER.sub(lambda _: folder, text)


class Skill(Struct, frozen=True, kw_only=True):
    id: str  # `NAME.md` for a flat document, the folder's name for an Agent Skill
    name: str
    description: str
    folder: Path  # what `${SKILL_DIR}` stands for
    body: str = ""
    requires: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    counterexamples: tuple[str, ...] = ()
    entry: Path | None = None  # the script that stands in when there is no model
    offered: bool = True  # whether a request may start it
    problem: str | None = None  # why it cannot be used

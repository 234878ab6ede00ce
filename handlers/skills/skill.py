"""A skill, as read from disk."""

from pathlib import Path

from msgspec import Struct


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

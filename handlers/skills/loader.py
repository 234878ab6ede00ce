"""Turns one document into a skill. A bad one comes back with `problem` set; nothing is raised."""

import os
import re
import stat
from pathlib import Path

from msgspec import structs

from domain.text import one_line
from handlers.skills.discovery import Document
from handlers.skills.front_matter import BadSkill, split_document
from handlers.skills.skill import Skill

MAX_CHARACTERS = 200_000
MAX_DESCRIPTION = 1024  # as in the Agent Skills specification; every description goes into the routing prompt

_NEVER_OFFERED = ("kanban-handler", "kanban-handler.md")
_NOT_PROSE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)|<!--.*?(?:-->|\Z)|^[-=*_]{3,} *$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^#+[^\S\n]*(.*)", re.MULTILINE)


def load_skill(document: Document) -> Skill:
    path = Path(document.path)
    stem = re.sub(r"(?i)\.md$", "", document.id)
    blank = Skill(
        id=document.id, name=stem, description="", folder=path.parent, offered=document.id.lower() not in _NEVER_OFFERED
    )
    if document.problem:
        return structs.replace(blank, problem=document.problem)
    try:
        front, body = split_document(_read(path))
    except BadSkill as error:
        return structs.replace(blank, problem=str(error))
    return structs.replace(
        blank,
        name=(front.name or stem)[:MAX_DESCRIPTION],
        description=(front.description or _opening_words(body))[:MAX_DESCRIPTION],
        body=body,
        requires=front.requires,
        examples=front.examples,
        counterexamples=front.counterexamples,
        entry=Path(path.parent, front.entry.replace("\\", "/")) if front.entry else None,
        offered=blank.offered and not front.hidden,
        problem=None if body.strip() or front.description or front.entry else "it has no description or instructions",
    )


def check_entry(skill: Skill) -> Skill:
    """Apart from loading, since a script can come and go while its document stays the same."""
    if skill.entry is None:
        return skill
    try:
        if not Path(os.path.realpath(skill.entry)).is_relative_to(os.path.realpath(skill.folder)):
            problem = "`entry` must stay inside the skill's folder"
        elif not skill.entry.is_file():
            problem = f"`entry` names {os.path.relpath(skill.entry, skill.folder)}, which is not a file in its folder"
        else:
            return skill
    except OSError as error:
        problem = f"`entry` cannot be read: {error.strerror}"
    return structs.replace(skill, entry=None, problem=problem)


def _read(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise BadSkill("it is not a regular file")
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise BadSkill(f"the file cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadSkill("the file is not UTF-8: save it again with that encoding") from error
    if "\0" in text:
        raise BadSkill("the file has NUL characters: save it as UTF-8 text")
    if len(text) > MAX_CHARACTERS:
        raise BadSkill(f"the file is longer than {MAX_CHARACTERS:,} characters: move details into other files")
    return text


def _opening_words(body: str) -> str:
    """The title and the first paragraph: a title alone seldom says when to use a skill."""
    prose = _NOT_PROSE.sub("", body).strip()
    title = _HEADING.match(prose)
    paragraph = re.split(r"\n\s*\n", _HEADING.sub("", prose).strip(), maxsplit=1)[0]
    return ": ".join(filter(None, [one_line(title[1]) if title else "", one_line(paragraph)]))

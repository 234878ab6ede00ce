"""Finds the skill documents under a folder, without reading them."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

MAX_DEPTH = 6  # folders below the top one; bounds the walk when a link leads into some large tree

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")
# `README_CN.md` and `readme.zh-CN.md` are about the collection; `readme-writer.md` is a skill.
_NOT_A_SKILL = re.compile(
    r"(?i:(?:readme|licen[cs]e|changelog|description)(?:[._-][a-z]{2}(?:[_-][a-z]{2,4})?)?\.md)"
    r"|(?:README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|AGENTS|CLAUDE)[._-].*"
)


class Document(Struct, frozen=True):
    id: str
    path: str  # not a Path: building those would be most of a scan's cost
    problem: str | None = None


def find_documents(root: Path) -> list[Document]:
    """Each skill under `root`. Of two with one id, the one nearer the top keeps it and the other says so."""
    found: dict[str, Document] = {}
    for document in _walk(str(root)):
        if first := found.get(document.id):
            problem = f"{os.path.relpath(first.path, root)} already has the id {document.id}: rename one of them"
            document = Document(f"./{os.path.relpath(document.path, root)}", document.path, problem)
        found[document.id] = document
    return [_printable(document) for document in found.values()]


def _walk(root: str) -> Iterator[Document]:
    folders = deque([(root, 0)])
    visited = set()
    while folders:
        folder, depth = folders.popleft()
        name = folder.rpartition(os.sep)[2]
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            main = next((entry for entry in entries if entry.name.lower() == "skill.md"), None)
            if main and depth:
                yield Document(name, main.path)
                continue
            status = Path(folder).stat()
        except OSError as error:
            if depth or not isinstance(error, FileNotFoundError):
                yield Document(name, folder, f"the folder cannot be read: {error.strerror}")
            continue
        if (status.st_dev, status.st_ino) in visited:
            continue
        visited.add((status.st_dev, status.st_ino))
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS:
                continue
            if entry is main:
                yield Document(entry.name, entry.path, "it needs a folder of its own inside the skills folder")
            elif _may_be_folder(entry):
                if depth < MAX_DEPTH:
                    folders.append((entry.path, depth + 1))
            elif entry.name.lower().endswith(".md") and not _NOT_A_SKILL.fullmatch(entry.name):
                yield Document(entry.name, entry.path)


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    """True of a broken link too, so that a skill whose folder has moved is reported."""
    try:
        if entry.is_symlink():
            entry.stat()
        return entry.is_dir()
    except OSError:
        return not entry.name.lower().endswith(".md")


def _printable(document: Document) -> Document:
    """An archive made on Windows can unpack to GBK names, which cannot be stored or sent as JSON."""
    skill_id, problem = (os.fsencode(text).decode(errors="replace") for text in (document.id, document.problem or ""))
    if skill_id != document.id:
        problem = "its name is not UTF-8: rename it"
    return structs.replace(document, id=skill_id, problem=problem or None)

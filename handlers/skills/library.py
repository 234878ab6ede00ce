"""The installed skills, kept in step with the disk."""

import os
import threading
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import anyio.to_thread
from msgspec import structs

from handlers.skills.discovery import Document, find_documents
from handlers.skills.loader import check_entry, load_skill
from handlers.skills.matching import Matcher
from handlers.skills.skill import Skill

_REST_FACTOR = 20  # a second of scanning is paid for with this many of rest
_REST_CREDIT = 0.5  # seconds of rest that may be owed, so that occasional callers always get a new scan
_CLOCK_TICK = 2.0  # the coarsest file time in use (FAT): two saves this close may look alike

_Stamp = tuple[int, ...]


class SkillSet:
    """The skills at one moment."""

    def __init__(self, skills: Iterable[Skill] = ()) -> None:
        self._by_id = {skill.id: skill for skill in sorted(skills, key=lambda skill: skill.id)}
        usable_first = sorted(self._by_id.values(), key=lambda skill: skill.problem is not None)
        self._ids_by_spelling: dict[str, str] = {}
        for spelling, skill in [*((s.id, s) for s in usable_first), *((s.name, s) for s in usable_first)]:
            self._ids_by_spelling.setdefault(_loosely(spelling), skill.id)
        self._mark_unmet_requirements()
        self.all = tuple(self._by_id.values())
        self.offered = tuple(skill for skill in self.all if skill.offered and not skill.problem)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.offered)

    def find(self, name: str) -> Skill | None:
        """By id, or as a model may spell it: in another case, with or without `.md`, or by the skill's name."""
        return self._by_id.get(name) or self._by_id.get(self._ids_by_spelling.get(_loosely(name), ""))

    def with_requirements(self, skills: Iterable[Skill]) -> list[Skill]:
        """The given skills in order, then all that they require, each once."""
        chosen: dict[str, Skill] = {}
        queue = list(skills)
        for skill in queue:
            if skill.id not in chosen:
                chosen[skill.id] = skill
                queue.extend(filter(None, map(self.find, skill.requires)))
        return list(chosen.values())

    def _mark_unmet_requirements(self) -> None:
        while unmet := [(skill, why) for skill in self._by_id.values() if (why := self._unmet_requirement(skill))]:
            for skill, why in unmet:
                self._by_id[skill.id] = structs.replace(skill, problem=why)

    def _unmet_requirement(self, skill: Skill) -> str | None:
        for name in () if skill.problem else skill.requires:
            required = self.find(name)
            if required is None:
                return f"it requires {name}, which is not installed"
            if required.problem:
                return f"it requires {name}, which is not usable"
        return None


def _loosely(name: str) -> str:
    return name.strip().casefold().removesuffix("/skill.md").removesuffix(".md").replace("_", "-")


class SkillLibrary:
    """Skills from several folders, the later laid over the earlier by id."""

    def __init__(self, *folders: Path) -> None:
        last_first = dict.fromkeys(Path(os.path.realpath(folder)) for folder in reversed(folders))
        self._folders = list(reversed(last_first))
        self._loaded: dict[Document, tuple[_Stamp | None, Skill]] = {}
        self._found: list[Skill] = []
        self._skills = SkillSet()
        self._scanned_from = float("-inf")
        self._rested_at = float("-inf")
        self._callers = anyio.Lock(fast_acquire=True)
        self._scanning = threading.Lock()  # a cancelled caller's thread may still be at work

    async def current(self) -> SkillSet:
        """What is on disk now; the same object for as long as nothing changes."""
        asked_at = time.monotonic()
        async with self._callers:
            # A scan that began before this call may have missed a save; those who waited for it share the next.
            if self._scanned_from <= asked_at and self._rested_at - time.monotonic() < _REST_CREDIT:
                await anyio.to_thread.run_sync(self.scan)
            return self._skills

    def scan(self) -> SkillSet:
        with self._scanning:
            began, cpu_before = time.monotonic(), time.thread_time()
            documents = {document.id: document for folder in self._folders for document in find_documents(folder)}
            stamps = {document: _stamp(document) for document in documents.values()}
            # Only the walk recurs, and waiting for other threads is no cost of it.
            rest = _REST_FACTOR * (time.thread_time() - cpu_before)
            self._loaded = {document: (stamp, self._load(document, stamp)) for document, stamp in stamps.items()}
            found = [check_entry(skill) for _, skill in self._loaded.values()]
            if found != self._found:
                self._found, self._skills = found, SkillSet(found)
            self._scanned_from = began
            self._rested_at = min(max(self._rested_at, began), began + _REST_CREDIT) + rest
            return self._skills

    def _load(self, document: Document, stamp: _Stamp | None) -> Skill:
        known = self._loaded.get(document)
        return known[1] if known and stamp and known[0] == stamp else load_skill(document)


def _stamp(document: Document) -> _Stamp | None:
    """What changes when the file does, or None if that cannot be relied on."""
    try:
        status = os.stat(document.path)  # noqa: PTH116 - a Path for each would double the cost of a scan
    except OSError:
        return None
    if abs(time.time() - status.st_mtime) < _CLOCK_TICK:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

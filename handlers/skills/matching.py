"""Finds the skills that a request asks for, by rules. `docs/rules.md` explains how."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from handlers.skills.asks import Ask, asks
from handlers.skills.skill import Skill
from handlers.skills.spelling import Speller
from handlers.skills.triggers import Lessons, topics
from handlers.skills.words import content_terms, normalise, split

# A request stands at the start or the end of a long text; the middle is pasted material.
_START_READ = 1500
_END_READ = 500
_SENTENCE_END = re.compile(r"[\n。！？]|[.!?] ")
_COMMON_VERBS = ("make", "create", "generate", "build", "design", "write", "compose", "send", "reply", "check")


class Matcher:
    def __init__(self, skills: Sequence[Skill]) -> None:
        self._lessons = [Lessons(skill) for skill in skills]
        self._triggered: dict[tuple[str, str], list[tuple[Lessons, str, int]]] = defaultdict(list)
        for lessons in self._lessons:
            for (action, topic, qualifier), mentions in lessons.triggers.items():
                self._triggered[action, topic].append((lessons, qualifier, mentions))

    def match(self, text: str) -> list[Skill]:
        """The skills that the text clearly asks for, in the order asked. Empty when unsure."""
        text = _excerpt(text)
        found = self._asked_for(text)
        # Mending comes second, so that one skill's word is never taken for a typo of another's.
        if not found and (mended := self._speller.mend(text)) != text:
            return self._asked_for(mended)
        return found

    def shortlist(self, text: str, limit: int) -> list[Skill]:
        """The most relevant skills first, then the rest, up to the limit."""
        relevance: dict[str, float] = defaultdict(float)
        for term in dict.fromkeys(content_terms(split(_excerpt(text)))):
            holders = self._holders.get(term, [])
            for lessons in holders:
                rarity = math.log(1 + len(self._lessons) / len(holders))
                relevance[lessons.skill.id] += rarity * (2 if term in lessons.name_terms else 1)
        matched = self.match(text)
        matched_ids = {skill.id for skill in matched}
        others = [lessons.skill for lessons in self._lessons if lessons.skill.id not in matched_ids]
        return (matched + sorted(others, key=lambda skill: -relevance[skill.id]))[: max(0, limit)]

    def _asked_for(self, text: str) -> list[Skill]:
        by_verb: dict[tuple[int, int], Skill] = {}
        for ask in asks(split(text)):
            if ask.verb not in by_verb and (skill := self._best_for(ask)):  # one verb asks for one thing
                by_verb[ask.verb] = skill
        return list({skill.id: skill for _, skill in sorted(by_verb.items())}.values())

    def _best_for(self, ask: Ask) -> Skill | None:
        """Of the skills that an ask triggers, the one that it fits best. None if two fit equally."""
        fit: dict[Lessons, tuple[int, int, int]] = {}
        for topic in topics(ask):
            for lessons, qualifier, mentions in self._triggered.get((ask.action, topic), ()):
                is_qualified = not qualifier or qualifier in ask.context
                if is_qualified and not any(veto.covers(ask, topic) for veto in lessons.vetoes):
                    speciality = lessons.specialities.get(topic, qualifier)
                    narrowness = 0 if not speciality else 1 if speciality in ask.context else -1
                    named = len((lessons.name_terms & ask.context) - {topic})
                    fit[lessons] = max(fit.get(lessons, (-1, 0, 0)), (narrowness, named, mentions))
        best = max(fit.values(), default=None)
        winners = [lessons.skill for lessons in fit if fit[lessons] == best]
        return winners[0] if len(winners) == 1 else None

    @cached_property
    def _holders(self) -> dict[str, list[Lessons]]:
        """The skills that use each term."""
        holders = defaultdict(list)
        for lessons in self._lessons:
            for term in lessons.terms:
                holders[term].append(lessons)
        return holders

    @cached_property
    def _speller(self) -> Speller:
        return Speller([*_COMMON_VERBS, *(noun for lessons in self._lessons for noun in lessons.spellings())])


def _excerpt(text: str) -> str:
    if len(text) > _START_READ + _END_READ:
        # Whole sentences only, lest the cut fall just after a "don't".
        ending = _SENTENCE_END.split(text[-_END_READ:], maxsplit=1)[1:]
        text = "\n".join([text[:_START_READ], *ending])
    return normalise(text)[: 2 * (_START_READ + _END_READ)]

"""Learns from a skill's name, description and examples which asks should start it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from handlers.skills.asks import ITSELF, TITLE, UNKNOWN, WANT, Ask, asks
from handlers.skills.skill import Skill
from handlers.skills.words import JOBS, VAGUE, Word, content_terms, normalise, split, stem, terms

_LONGEST_TEXT = 400
_MOST_EXAMPLES = 100
_NAME_WEIGHT = 5  # a word in the name counts as this many examples
_JOB_TOPICS = frozenset(stem(job) for job in JOBS)
_MAKING = ("make", "build", "write", "compile")
# The actions in a request that a skill answers to, by the action that it showed.
_ANSWERS_TO = {
    "make": (*_MAKING, WANT, TITLE),
    "build": ("make", "build", WANT, TITLE),
    "write": ("make", "write", "compile", WANT, TITLE),
    "compile": ("make", "write", "compile", WANT, TITLE),
    WANT: (*_MAKING, WANT, TITLE),
    "look": ("look", WANT, TITLE),
}
_WHEN_TO_USE = re.compile(r"\b(?:use )?(?:this skill |this |it )?when(?:ever)? (?:the |a )?user\b|当用户|适?用于")
_WHEN_NOT_TO_USE = re.compile(r"(?:\bdo not|\bdon't|\bnot for|不适用|不要用)[^.。]*")
_NAME_BREAK = re.compile(r"(?<=[一-鿿]) (?=[a-z])|(?<=[a-z]) (?=[一-鿿])|\b(?:builder|maker|writer)\b|\.md$")


class Trigger(NamedTuple):
    action: str
    topic: str
    qualifier: str = ""  # a term that must be in the clause too: the "week" of "weekly report"


class Veto(NamedTuple):
    """A counterexample that would otherwise start the skill."""

    action: str
    topic: str
    fronted: bool
    telling_terms: frozenset[str]  # those that the skill uses nowhere else

    def covers(self, ask: Ask, topic: str) -> bool:
        if topic != self.topic:
            return False
        if self.telling_terms:
            return 2 * len(self.telling_terms & ask.context) > len(self.telling_terms)
        return (ask.action, ask.fronted) == (self.action, self.fronted)


class Lessons:
    """All that one skill teaches."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        name = split(_NAME_BREAK.sub(",", _prepared(skill.name)))
        description = split(_WHEN_TO_USE.sub(",", _WHEN_NOT_TO_USE.sub("", _prepared(skill.description))))
        examples = [split(_prepared(example)) for example in skill.examples[:_MOST_EXAMPLES]]
        self.words = [word for words in (name, description, *examples) for word in words]
        self.name_terms = frozenset(content_terms(name))
        self.terms = Counter(content_terms(self.words))
        named = asks(name)
        # A "wedding site" skill leaves other sites to a rival, if it has one.
        self.specialities = {topic: before for topic, before in (_last_two(ask.thing) for ask in named) if before}
        self._shown = [ask for example in examples for ask in self._main_asks(example)]
        self.triggers = self._triggers(named, self._main_asks(description))

    @cached_property
    def vetoes(self) -> set[Veto]:
        return {veto for text in self.skill.counterexamples[:_MOST_EXAMPLES] for veto in self._vetoes(text)}

    def spellings(self) -> Iterator[str]:
        """The skill's topics as they are written, for mending typos."""
        topic_set = {trigger.topic for trigger in self.triggers} - VAGUE
        for word in self.words:
            if word.kind == "noun":
                yield from (term if word.is_chinese else word.text for term in terms(word) if term in topic_set)

    def _main_asks(self, words: list[Word]) -> list[Ask]:
        """One ask for each verb: "send a fax to my boss" is about faxes, not bosses."""
        by_verb: dict[tuple[int, int], list[Ask]] = defaultdict(list)
        for ask in asks(words):
            if ask.action not in (TITLE, "tell", "say"):
                by_verb[ask.verb].append(ask)
        return [max(rivals, key=self._centrality) for rivals in by_verb.values()]

    def _centrality(self, ask: Ask) -> tuple[bool, int]:
        topic = terms(ask.thing[-1])[-1]
        return topic not in VAGUE, self.terms[topic]

    def _triggers(self, named: Sequence[Ask], described: Sequence[Ask]) -> Counter[Trigger]:
        """Each trigger, with how often the skill speaks of it."""
        taught = Counter([*_triggers_of(self._shown), *_without_asides(_triggers_of(described))])
        makes_things = any(trigger.action in _MAKING for trigger in taught)
        nouns = self.name_terms | {trigger.topic for trigger in taught if trigger.action not in (ITSELF, UNKNOWN)}
        for trigger, mentions in list(taught.items()):
            is_its_job = trigger.topic in _JOB_TOPICS and (mentions > 1 or not makes_things)
            if trigger.action == ITSELF and not is_its_job and trigger.topic not in nouns:
                del taught[trigger]  # only a step on the way: "summarises the week and writes a report"
        jobs = [Trigger(ITSELF, job) for job in _JOB_TOPICS & self.name_terms]
        for trigger in jobs or list(_named_triggers(named, list(taught))):
            taught[trigger] += _NAME_WEIGHT
        return _with_synonymous_actions(taught)

    def _vetoes(self, counterexample: str) -> Iterator[Veto]:
        words = split(_prepared(counterexample))
        unshared = set(content_terms(words)) - self.terms.keys()
        shown_forms = {(ask.action, topic, ask.fronted) for ask in self._shown for topic in topics(ask)}
        for ask in asks(words):
            for topic in topics(ask):
                # A pair of characters that overlaps the topic is no word.
                telling = {term for term in unshared & ask.context if term.isascii() or not set(term) & set(topic)}
                is_trigger = any(trigger[:2] == (ask.action, topic) for trigger in self.triggers)
                if is_trigger and (telling or (ask.action, topic, ask.fronted) not in shown_forms):
                    yield Veto(ask.action, topic, ask.fronted, frozenset(telling))


def topics(ask: Ask) -> Iterator[str]:
    """What the ask may be about: its last noun, or an earlier one if the rest could be the start of a new phrase."""
    last = terms(ask.thing[-1])[-1]
    yield last
    if ask.action == TITLE or last in VAGUE:
        return
    if ask.thing[-1].is_chinese and ask.action in _MAKING:
        yield last[-1]  # a word of one character: the 诗 of 藏头诗
    for word, following in zip(ask.thing, [*ask.thing[1:], ask.thing[-1]], strict=True):
        if word.is_chinese or following.is_chinese or following.text.endswith(("ing", "ed")) or ask.action == "send":
            own = terms(word)
            yield from (term for index, term in enumerate(own) if VAGUE.isdisjoint(own[index + 2 : index + 3]))


def _prepared(text: str) -> str:
    return normalise(text[:_LONGEST_TEXT])


def _triggers_of(shown: Sequence[Ask]) -> list[Trigger]:
    triggers = []
    for ask in shown:
        topic, qualifier = _head(ask.thing)
        if ask.action != UNKNOWN:
            triggers.append(Trigger(ask.action, topic, qualifier))
        elif ask.opening not in ("", topic):  # probably the verb, as in "压缩图片": the two must come together
            triggers.append(Trigger(UNKNOWN, topic, ask.opening))
    return triggers


def _without_asides(described: list[Trigger]) -> list[Trigger]:
    """A description also tells of inputs and side effects, which nobody asks for."""
    first, rest = described[:1], [each for each in described[1:] if each.qualifier or each.topic not in VAGUE]
    if any(each.action in _MAKING for each in first + rest):
        first = [each for each in first if each.action != "look"]
        rest = [each for each in rest if each.action in (*_MAKING, WANT)]
    return first + rest


def _named_triggers(named: Sequence[Ask], taught: Sequence[Trigger]) -> Iterator[Trigger]:
    """A name seldom has a verb, so it borrows the skill's. A skill that shows none is taken to look things up."""
    known = [trigger for trigger in taught if trigger.action != UNKNOWN]
    for ask in named:
        if ask.action == ITSELF:
            continue
        topic, qualifier = _head(ask.thing)
        actions = [each.action for each in known if each.topic == topic]
        if not actions and ask.action not in (TITLE, UNKNOWN):
            actions = [ask.action]
        elif not actions and known:
            actions = [each.action for each in known if each.action != ITSELF][:1]
        elif not actions and ask.opening == topic:
            actions = ["look"]
        yield from (Trigger(action, topic, qualifier) for action in dict.fromkeys(actions))


def _head(thing: Sequence[Word]) -> tuple[str, str]:
    """The last noun of a phrase, and the one before it if the last is vague."""
    topic, before = _last_two(thing)
    return topic, before if topic in VAGUE else ""


def _last_two(thing: Sequence[Word]) -> tuple[str, str]:
    found = [term for word in thing for term in terms(word)]
    step = 3 if thing[-1].is_chinese and len(thing[-1].text) >= 4 else 2  # Chinese terms overlap
    return found[-1], found[-step] if len(found) >= step else ""


def _with_synonymous_actions(taught: Counter[Trigger]) -> Counter[Trigger]:
    # What can be sent is never started by its name alone, or by a loose verb: that would be acting on a guess.
    sent = {trigger.topic for trigger in taught if trigger.action == "send"}
    triggers: Counter[Trigger] = Counter()
    for (shown, topic, qualifier), mentions in taught.items():
        for action in _ANSWERS_TO.get(shown, (shown,)):
            if action == shown or action not in (TITLE, "compile") or topic not in sent:
                triggers[Trigger(action, topic, qualifier)] += mentions
    return triggers

"""Learns from a skill's name, description and examples which asks should start it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handlers.skills.asks import ITSELF, TITLE, UNKNOWN, WANT, Ask, asks
from handlers.skills.skill import Skill
from handlers.skills.words import JOBS, VAGUE, Word, normalise, split, stem, terms

_LONGEST_TEXT = 400
_MOST_EXAMPLES = 100
_NAME_WEIGHT = 5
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
_WHEN_TO_USE = re.compile(r"\b(?:use )?(?:this skill |this |it )?when(?:ever)? (?:the |a )?user\b|当用户|用于|适用于")
_WHEN_NOT_TO_USE = re.compile(r"(?:\bdo not|\bdon't|\bnot for|不适用|不要用)[^.。]*")


class Trigger(NamedTuple):
    action: str
    topic: str
    qualifier: str = ""  # a term that must be in the clause too: the "week" of "weekly report"


class Veto(NamedTuple):
    """A counterexample that would otherwise start the skill."""

    action: str
    topic: str
    fronted: bool
    telling_terms: frozenset[str]  # those that nothing else in the skill has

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
        name = _prepared(skill.name.removesuffix(".md"))
        description = _WHEN_TO_USE.sub(",", _WHEN_NOT_TO_USE.sub("", _prepared(skill.description)))
        examples = [_prepared(example) for example in skill.examples[:_MOST_EXAMPLES]]
        self.name_terms = frozenset(content_terms(name))
        shown = [ask for example in examples for ask in asks(example)]
        described = asks(description)
        self.triggers = _triggers(name, described, shown)
        self.terms = frozenset(term for text in (name, description, *examples) for term in content_terms(text))
        topic_set = {trigger.topic for trigger in self.triggers} - VAGUE
        english = [word.text for ask in shown + described for word in ask.thing if stem(word.text) in topic_set]
        self.spellings = sorted({*english, *(topic for topic in topic_set if not topic.isascii())})
        self._shown_forms = {(ask.action, topic, ask.fronted) for ask in shown for topic in topics(ask)}
        self.vetoes = [veto for text in skill.counterexamples[:_MOST_EXAMPLES] for veto in self._vetoes(text)]

    def _vetoes(self, counterexample: str) -> Iterator[Veto]:
        text = _prepared(counterexample)
        for ask in asks(text):
            telling_terms = (ask.context & set(content_terms(text))) - self.terms
            for topic in topics(ask):
                is_trigger = any(trigger[:2] == (ask.action, topic) for trigger in self.triggers)
                if is_trigger and (telling_terms or (ask.action, topic, ask.fronted) not in self._shown_forms):
                    apart = (term for term in telling_terms if term.isascii() or not set(term) & set(topic))
                    yield Veto(ask.action, topic, ask.fronted, frozenset(apart))


def content_terms(text: str) -> list[str]:
    """The nouns and jobs of a normalised text."""
    words = split(text)
    nouns = [term for word in words if word.kind == "noun" for term in terms(word)]
    return nouns + [stem(word.action) for word in words if word.action in JOBS]


def topics(ask: Ask) -> Iterator[str]:
    """What the ask may be about: its last noun, or an earlier one if the rest could be the start of a new phrase."""
    last_terms = terms(ask.thing[-1])
    yield last_terms[-1]
    if ask.action == TITLE or last_terms[-1] in VAGUE:
        return
    for word, following in zip(ask.thing, [*ask.thing[1:], None], strict=True):
        runs_on = following is None or following.is_chinese or following.text.endswith(("ing", "ed"))
        if runs_on or word.is_chinese or ask.action == "send":
            own = terms(word)
            yield from (term for index, term in enumerate(own) if not VAGUE.intersection(own[index + 2 : index + 3]))


def _prepared(text: str) -> str:
    return normalise(text[:_LONGEST_TEXT])


def _triggers(name: str, described: Sequence[Ask], shown: Sequence[Ask]) -> Counter[Trigger]:
    """Each trigger, with how often the skill speaks of it."""
    name_terms = set(content_terms(name))
    taught = Counter(trigger for ask in shown if (trigger := _trigger(ask)))
    taught.update(_described_triggers(described))
    makes_things = any(trigger.action in _MAKING for trigger in taught)
    nouns = {trigger.topic for trigger in taught if trigger.action not in (ITSELF, UNKNOWN)}
    for trigger, mentions in list(taught.items()):
        is_its_job = trigger.topic in _JOB_TOPICS and (mentions > 1 or not makes_things)
        if trigger.action == ITSELF and not (is_its_job or trigger.topic in nouns | name_terms):
            del taught[trigger]  # only a step on the way: "summarises the week and writes a report"
    for trigger in _named_triggers(name, list(taught)):
        taught[trigger] += _NAME_WEIGHT
    return _with_synonymous_actions(taught)


def _named_triggers(name: str, taught: Sequence[Trigger]) -> Iterator[Trigger]:
    """A name seldom has a verb, so it borrows the skill's actions. One that shows none is taken to look things up."""
    jobs = sorted(_JOB_TOPICS.intersection(content_terms(name)))
    yield from (Trigger(ITSELF, job) for job in jobs)
    known = [trigger for trigger in taught if trigger.action != UNKNOWN]
    for ask in asks(name):
        if jobs or ask.action == ITSELF:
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


def _described_triggers(described: Sequence[Ask]) -> list[Trigger]:
    """A description also tells of inputs and side effects, which nobody asks for."""
    found = [trigger for ask in described if (trigger := _trigger(ask))]
    found = found[:1] + [each for each in found[1:] if each.qualifier or each.topic not in VAGUE]
    if any(each.action in _MAKING for each in found):
        return [
            each for each in found if each.action in (*_MAKING, WANT) or (each is found[0] and each.action != "look")
        ]
    return found


def _trigger(ask: Ask) -> Trigger | None:
    topic, qualifier = _head(ask.thing)
    if ask.action == UNKNOWN:
        # The first word is probably the verb, as in "压缩图片": the two must come together.
        return Trigger(UNKNOWN, topic, ask.opening) if ask.opening not in ("", topic) else None
    return None if ask.action in (TITLE, "tell", "say") else Trigger(ask.action, topic, qualifier)


def _head(thing: Sequence[Word]) -> tuple[str, str]:
    """The last noun of a phrase, and the one before it if the last is vague."""
    found = [term for word in thing for term in terms(word)]
    step = 3 if len(thing[-1].text) >= 4 and thing[-1].is_chinese else 2
    return found[-1], found[-step] if found[-1] in VAGUE and len(found) >= step else ""


def _with_synonymous_actions(taught: Counter[Trigger]) -> Counter[Trigger]:
    # What can be sent is never started by its name alone, or by a loose verb: that would be acting outwardly on a guess.
    sent = {trigger.topic for trigger in taught if trigger.action == "send"}
    triggers: Counter[Trigger] = Counter()
    for trigger, mentions in taught.items():
        for action in _ANSWERS_TO.get(trigger.action, (trigger.action,)):
            if action == trigger.action or action not in (TITLE, "compile") or trigger.topic not in sent:
                triggers[trigger._replace(action=action)] += mentions
    return triggers

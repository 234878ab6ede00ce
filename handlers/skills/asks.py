"""Reads what a text asks for: which action, on which thing. Requests and skills' examples are read the same way."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from handlers.skills.clauses import Clause, clauses, is_question, is_requested
from handlers.skills.words import JOBS, VAGUE, Word, stem, terms

# Actions that no verb names.
ITSELF = "itself"  # the thing is the verb: "translate this", "fax Bob"
WANT = "want"  # "I need a poster"
TITLE = "title"  # "Poster for the school fair"
UNKNOWN = "unknown"  # the verb, if there is one, is not in our lists

_WITHIN_A_PHRASE = ("definite", "possessive", "self", "third", "noun")


class Ask(NamedTuple):
    action: str
    thing: tuple[Word, ...]  # a noun phrase
    verb: tuple[int, int]  # which clause, and which word of it
    fronted: bool  # the thing came before its verb
    context: frozenset[str]  # the terms of the whole clause
    opening: str  # the first term of the clause's first noun, which may be a verb that we do not know


class _Reading(NamedTuple):
    """An ask, less what it shares with the others of its clause."""

    action: str
    thing: tuple[Word, ...]
    verb: int = 0
    fronted: bool = False


def asks(words: list[Word]) -> list[Ask]:
    """What the words ask for, in order."""
    if any(word.kind == "retraction" for word in words[-2:]):
        return []
    found: list[Ask] = []
    earlier: list[tuple[Word, ...]] = []
    for number, clause in enumerate(clauses(words)):
        spans = list(_noun_phrases(clause))
        context = frozenset(term for word in clause for term in terms(word))
        opening = terms(clause[spans[0][0]])[0] if spans else ""
        readings = [_Reading(ITSELF, (Word("noun", clause[verb].action),), verb) for verb in _jobs(clause)]
        for start, end in spans:
            for action, verb in _actions(clause, start, end):
                thing = clause[start : start + 1 if action == ITSELF else end]
                fronted = verb > start and _kind(clause, start - 1) != "means"
                readings.append(_Reading(action, tuple(thing), verb, fronted))
        if number == 0 and (title := _title(clause, spans)) and _may_open_with_a_title(words):
            readings.append(_Reading(TITLE, title))
        if not spans and (action := _action_on_something_earlier(clause)):
            readings += [_Reading(action, each) for each in earlier[-4:]]
        found += [
            Ask(each.action, each.thing, (number, each.verb), each.fronted, context, opening) for each in readings
        ]
        earlier += [tuple(clause[start:end]) for start, end in spans]
    return found


def _noun_phrases(clause: Clause) -> Iterator[tuple[int, int]]:
    start = 0
    for index, word in enumerate([*clause, Word("stop", "")]):
        if word.kind != "noun":
            if start < index:
                yield start, index
            if word.kind == "address":
                yield index, index + 1
            start = index + 1


def _jobs(clause: Clause) -> Iterator[int]:
    for index, word in enumerate(clause):
        if word.action in JOBS and is_requested(clause, index):
            is_wondered_about = any(each.kind == "question" for each in clause[:index])
            is_talked_about = _kind(clause, index + 1) == "state" or _kind(clause, index - 1) == "verb"
            if not is_wondered_about and not is_talked_about:
                yield index


def _actions(clause: Clause, start: int, end: int) -> Iterator[tuple[str, int]]:
    """What the clause may want done with the noun phrase at `start:end`, and the place of the verb that says so."""
    if _kind(clause, end) == "possessive" and end + 1 < len(clause):
        return  # it only describes the next noun
    verb = _verb_before(clause, start)
    if is_question(clause):
        if verb is None or clause[verb].action == "look":
            yield "look", start
    elif not _is_a_subject(clause, start, end, verb):
        if _is_used_as_a_verb(clause, start, end):
            yield ITSELF, start
        action, place = _action_on(clause, start, end, verb)
        if action and is_requested(clause, place):
            yield action, place


def _is_a_subject(clause: Clause, start: int, end: int, verb: int | None) -> bool:
    """As in "做海报很难" and "making posters is fun", but not "make a poster like this"."""
    if _kind(clause, end) == "definite" and verb == start - 1 and clause[end].is_chinese:
        return _kind(clause, end + 1) == "noun" and clause[verb].action != "send"  # "做海报那个人"
    if _kind(clause, end) != "state":
        return False
    if verb is None:
        return clause[end].text not in ("i'm", "im", "we're", "it's")
    is_an_order = clause[verb].kind == "want" or any(word.kind == "polite" for word in clause[:verb])
    return not is_an_order and (clause[verb].is_chinese or clause[verb].text.endswith("ing"))


def _action_on(clause: Clause, start: int, end: int, verb: int | None) -> tuple[str | None, int]:
    if verb is not None and clause[verb].kind == "verb":
        return _action_reaching(clause, verb, start), verb
    if (later := _verb_after(clause, start, end)) is not None:
        return "send" if clause[later].action in ("tell", "say") else clause[later].action, later
    if verb is not None and _is_wanted(clause, verb, start):
        return WANT, verb
    if verb == start - 1 and clause[start - 1].text in ("need", "需要") and not clause[end - 1].text.endswith("s"):
        return TITLE, start - 1  # "need poster for fair"
    has_known_verb = any(word.kind in ("verb", "state", "done", "negation") for word in clause)
    return None if has_known_verb else UNKNOWN, start


def _verb_before(clause: Clause, start: int) -> int | None:
    verbs = [index for index in range(start) if clause[index].kind in ("verb", "want")]
    if _kind(clause, start - 1) == "possessive":
        # Verbs inside a description do not count: in "做个卖茶的店" the verb is 做.
        with_article = [index for index in verbs if _kind(clause, index + 1) == "article"]
        plain = [index for index in verbs if clause[index].kind == "verb"]
        return next(iter(with_article + plain + verbs), None)
    return verbs[-1] if verbs else None


def _action_reaching(clause: Clause, verb: int, start: int) -> str | None:
    """The verb's action, unless the noun belongs to a preposition, as in "a poem about the sea"."""
    action = clause[verb].action
    between = clause[verb + 1 : start]
    if between and between[-1].kind == "possessive" and between[0].kind == "article":
        return action
    for word in reversed(between):
        if word.kind == "means":
            if word.text in ("into", "as"):
                return "make" if action == "convert" else action
            return "send" if action in ("send", "write", "tell") else None
        if word.kind == "to":
            return action if action == "send" or (action == "write" and clause[start].kind == "address") else None
        if word.kind in ("preposition", "state", "negation", "fronting"):
            return None
    return action


def _verb_after(clause: Clause, start: int, end: int) -> int | None:
    """The verb of a thing that was named first: "把海报做一下", "用传真通知他"."""
    verb = next((index for index in range(end, len(clause)) if clause[index].kind == "verb"), None)
    if verb is None or (not clause[verb].is_chinese and verb != len(clause) - 1):
        return None
    role = next((word.kind for word in reversed(clause[:start]) if word.kind not in _WITHIN_A_PHRASE), "")
    if clause[start].kind == "address":
        return verb if role == "to" and clause[verb].action in ("send", "write", "tell", "say") else None
    if role in ("to", "preposition") or _kind(clause, end) == "preposition" or clause[verb].action == "say":
        return None
    rest = [word.kind for word in clause[verb + 1 :] if word.kind != "article"]
    has_its_own_object = rest[:1] == ["noun"] and clause[verb].action not in ("send", "tell", "change", *JOBS)
    return None if has_its_own_object else verb


def _is_used_as_a_verb(clause: Clause, start: int, end: int) -> bool:
    """As in "fax Bob the plan", but not "fax number" or "fax from Bob"."""
    if clause[start].is_chinese or _kind(clause, start - 1) in ("article", "definite", "verb", "preposition"):
        return False
    before = [word.kind for word in clause[:start]]
    is_in_place = not before or before[-1] == "polite" or before[-2:] in (["want", "to"], ["polite", "to"])
    is_in_place = is_in_place or clause[start - 1].text.endswith(("_to", "gotta", "wanna", "must"))
    if end - start > 1:
        has_object = stem(clause[start + 1].text) not in VAGUE and not clause[start + 1].text.endswith("ing")
    else:
        has_object = _kind(clause, end) in ("pronoun", "definite", "article", "address", "to")
    return is_in_place and has_object and is_requested(clause, start)


def _is_wanted(clause: Clause, verb: int, start: int) -> bool:
    """Wanting "a poster" asks for a new one; wanting "the poster" does not."""
    is_wish = clause[verb].kind == "want" and _kind(clause, verb + 1) == "article"
    return is_wish and _action_reaching(clause, verb, start) is not None


def _may_open_with_a_title(words: list[Word]) -> bool:
    first_line = takewhile(lambda word: word.text != "\n", words)
    return not any(word.kind in ("state", "question", "question_mark", "done", "negation") for word in first_line)


def _title(clause: Clause, spans: list[tuple[int, int]]) -> tuple[Word, ...]:
    """The thing, if the clause merely names one."""
    if not spans or clause[0].kind not in ("noun", "article", "self") or any(word.kind == "verb" for word in clause):
        return ()
    start, end = spans[-1] if clause[0].is_chinese else spans[0]
    is_whole = end == len(clause) or clause[end].text in ("for", "about", "with")
    is_known_already = any(word.kind in ("definite", "preposition", "to", "pronoun") for word in clause[:start])
    return tuple(clause[start:end]) if is_whole and not is_known_already else ()


def _action_on_something_earlier(clause: Clause) -> str:
    """As in "we have no poster, please make one"."""
    for index, word in enumerate(clause):
        is_new_thing = word.action in ("make", "build", "write") and _has_article(clause[index:])
        if is_new_thing and is_requested(clause, index) and not is_question(clause):
            return word.action
    return ""


def _has_article(words: Clause) -> bool:
    return any(word.kind == "article" for word in words)


def _kind(clause: Clause, index: int) -> str:
    return clause[index].kind if 0 <= index < len(clause) else ""

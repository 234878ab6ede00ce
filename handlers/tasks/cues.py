"""What rules can tell from a user's words, in Chinese or English. The phrases themselves are in `cues.toml`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from handlers.tasks.contacts import emails, own_address, own_email
from handlers.tasks.phrases import LONGEST_CLAUSE, Clause, clauses, narrow, pattern, patterns, unquoted

__all__ = ["Liking", "emails", "is_revision", "is_small_talk", "likings", "own_address", "own_email", "requirements"]

MOST_CUES = 8
LONGEST_CUE = 100
_MOST_CLAUSES = 500

_QUESTION = pattern("<question>")
_NOT_THEIR_OWN = pattern("<hearsay>|<dictation>")
_CATEGORIES = patterns("category")

_REQUIREMENT = patterns("requirement")
_REQUIREMENT_LEAD_IN = pattern(r"^(?:<requirement.lead_in> ?){0,3}")
_DICTATION = pattern(r"<dictation>|说(?!明)")

_LIKING = patterns("liking")
_LIKING_LEAD_IN = pattern(r"^(?:<liking.lead_in>[ :]{0,2}){0,3}")
_CHINESE_LIKING = pattern(r"(?P<subject>我)?<liking.adverb>{0,4}(?P<summary><liking.chinese_verb>(?!人|的$|了$).+)")
_ENGLISH_LIKING = pattern(
    r"i (?:<liking.english_adverb> ){0,2}(?P<negation>(?:don'?t|do not) (?:<liking.english_adverb> )?)?"
    r"(?P<verb><liking.english_verb>) (?P<thing>.+)"
)

_PLEASANTRY = pattern(r"<small_talk.phrase>")
_ABOUT_THE_BOT = pattern("<small_talk.about_the_bot>")
_PADDING = pattern(r"<small_talk.padding>|[^a-z0-9一-鿿]")

_REVISION = patterns("revision")
_REVISION_LEAD_IN = pattern(r"^(?:<revision.lead_in> ?){0,4}")


class Liking(Struct, frozen=True):
    summary: str
    category: str  # design, performance, content, hobby, profile or preference


def requirements(text: str) -> list[str]:
    """The special requirements of a request, in the user's words."""
    found = (each for clause in islice(clauses(text), _MOST_CLAUSES) for each in _requirements_in(clause))
    return _first_few(found)


def likings(text: str) -> list[Liking]:
    """The lasting preferences that the user states about themselves."""
    return [Liking(summary, _category(summary)) for summary in _first_few(_liking_summaries(text))]


def is_small_talk(text: str) -> bool:
    """Whether the text is nothing but greetings, thanks and questions about the bot."""
    if len(text) > LONGEST_CLAUSE:
        return False
    text = " ".join(narrow(text).split())
    if len(list(clauses(text))) == 1 and _ABOUT_THE_BOT.search(text):
        return True
    # Phrases overlap ("好", "好久不见"), so keep every place that a run of them can reach.
    after_padding, after_pleasantry = {0}, set[int]()
    for start in range(len(text)):
        if start in after_padding or start in after_pleasantry:
            ends = range(start + 1, len(text) + 1)
            if _PLEASANTRY.match(text, start):
                after_pleasantry.update(end for end in ends if _PLEASANTRY.fullmatch(text, start, end))
            if padding := _PADDING.match(text, start):
                (after_pleasantry if start in after_pleasantry else after_padding).add(padding.end())
    return len(text) in after_pleasantry


def is_revision(text: str) -> bool:
    """Whether the text asks for a change to the previous result."""
    if len(text) > 2 * LONGEST_CLAUSE or own_email(text) or own_address(text):
        return False
    for clause in clauses(text):
        words = _REVISION_LEAD_IN.sub("", clause.text).rstrip("?")
        if _REVISION["elsewhere"].search(words) or _REVISION["how_to"].search(words):
            return False
        if _REVISION["change"].search(words) and not likings(clause.text):
            return True
    return False


def _requirements_in(clause: Clause) -> list[str]:
    words = _REQUIREMENT_LEAD_IN.sub("", clause.text)
    if _REQUIREMENT["clause"].search(words) and not _REQUIREMENT["request"].search(words):
        is_part_of_the_request = _DICTATION.search(words) or _QUESTION.search(words)
        if not is_part_of_the_request:
            return [words]
    words = _DICTATION.split(words, maxsplit=1)[0]
    phrases = [phrase[0] for phrase in _REQUIREMENT["phrase"].finditer(words)]
    colours = [colour[0] for colour in _REQUIREMENT["colour"].finditer(words)]
    return phrases + [colour for colour in colours if not any(colour in phrase for phrase in phrases)]


def _liking_summaries(text: str) -> Iterator[str]:
    about_me = False  # Chinese drops a repeated subject: "我喜欢蓝色，不喜欢红色"
    for clause in islice(clauses(unquoted(narrow(text))), _MOST_CLAUSES):
        words = _LIKING_LEAD_IN.sub("", clause.text).rstrip("啊呀啦哦哈吧~")
        if clause.before.lower() in ("from now on,", "以后,", "从现在开始,"):
            words = f"{clause.before} {words}"
        summary = None
        if not (_QUESTION.search(words) or _LIKING["passing"].search(words) or _NOT_THEIR_OWN.search(clause.before)):
            summary = _summary(words, subject_implied=about_me)
        if summary:
            yield summary
        about_me = summary is not None


def _summary(words: str, subject_implied: bool) -> str | None:
    if (chinese := _CHINESE_LIKING.match(words)) and (chinese["subject"] or subject_implied):
        return chinese["summary"]
    if english := _ENGLISH_LIKING.match(words):
        verb = english["verb"].lower()
        return f"does not {verb} {english['thing']}" if english["negation"] else f"{verb}s {english['thing']}"
    if _LIKING["profile"].search(words) or _LIKING["statement"].search(words):
        return words
    return None


def _category(summary: str) -> str:
    if _LIKING["profile"].search(re.sub(r"^[^,]*, ", "", summary)):
        return "profile"
    return next((name for name, words in _CATEGORIES.items() if words.search(summary)), "preference")


def _first_few(cues: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(cue[:LONGEST_CUE].strip() for cue in cues))[:MOST_CUES]

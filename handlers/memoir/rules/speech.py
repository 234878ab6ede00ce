"""Hearing a message: what in it tells of the life, what is only talk, and its mood."""

import re
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from handlers.memoir.rules.data import patterns

Mood = Literal["grief", "hardship", "joy", "plain"]

_LONGEST_ASIDE = 60
_ASIDES = patterns("asides")
_ANSWER = patterns("answer")
_MOOD = patterns("mood")
_DENIALS = patterns("denial")
_WHO = patterns("who")
_CLOSING_ASIDES = ("skip", "farewell", "pause", "identity", "book")

_CLAUSE = re.compile(r"[^，,。.！!？?；;…~～\n]+[，,。.！!？?；;…~～\s]*")
_CHINESE_PAUSE = re.compile(r"(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])")
_QUOTE_OR_STOP = re.compile(r"[“「]|[”」]|[。！？\n]+|(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\b[A-Z])[.!?]\"?(?=\s)")
_PUNCTUATION = " \t\r\n，,。.！!？?；;…~～"


class Heard(Struct, frozen=True):
    told: str  # the message, less the talk around it
    asides: tuple[str, ...]  # the kinds of talk, as named in `speech.toml`
    verdict: Literal["yes", "no"] | None = None  # if it began with one

    @property
    def is_refusal(self) -> bool:
        return not self.told and ("skip" in self.asides or "forgot" in self.asides)


def hear(text: str) -> Heard:
    """Talk is taken off the two ends only: in the middle of a story, "thank you" is part of the story."""
    text = _CHINESE_PAUSE.sub("，", text.strip())
    clauses = list(_CLAUSE.finditer(text))
    opening, closing = _talk_around([clause[0] for clause in clauses])
    first, last = len(opening), len(clauses) - len(closing)
    asides = [kind for kind in (*opening, *closing) if kind not in ("yes", "no")]
    verdict: Literal["yes", "no"] | None = None
    for kind in opening:
        verdict = "yes" if kind == "yes" else "no" if kind == "no" else verdict
    told = text[clauses[first].start() : clauses[last - 1].end()].strip() if first < last else ""
    if verdict == "no" and _ANSWER["exception"].match(told):
        verdict = None
    if _is_question_to_interviewer(told):
        return Heard("", (*asides, "other_question"), verdict)
    return Heard(told if any(map(str.isalnum, told)) else "", tuple(asides), verdict)


def _talk_around(clauses: list[str]) -> tuple[list[str], list[str]]:
    """The kinds of the clauses of talk at the start, and of those at the end."""
    opening = list(takewhile(bool, map(_kind_of, clauses)))
    if len(opening) == len(clauses):
        return opening, []
    while opening and _runs_on(before := clauses[len(opening) - 1]) and _is_two_faced(before):
        opening.pop()
    closing: list[str] = []
    for index in range(len(clauses) - 1, len(opening), -1):
        if not (kind := _closing_kind(clauses[index - 1], clauses[index], is_last=not closing)):
            break
        closing.append(kind)
    return opening, closing


def _closing_kind(before: str, clause: str, is_last: bool) -> str:
    is_quoted = re.search(r"(?:说|问|道|讲|said|asked|me)\W{0,3}$", before[-12:])
    if is_quoted or (_runs_on(before) and _is_two_faced(clause)):
        return ""
    kind = _kind_of(clause)
    if kind in _CLOSING_ASIDES or (kind == "filler" and not is_last and not _runs_on(before)):
        return kind
    is_asked_back = not _runs_on(before) and _ANSWER["asked_back"].fullmatch(clause.strip())
    return "other_question" if is_asked_back else ""


def _runs_on(clause: str) -> bool:
    return clause.rstrip().endswith(("，", ","))


def _is_two_faced(clause: str) -> bool:
    return _ANSWER["two_faced"].fullmatch(clause.strip(_PUNCTUATION)) is not None


def _kind_of(clause: str) -> str:
    words = clause.strip(_PUNCTUATION).replace("’", "'")
    if len(words) > _LONGEST_ASIDE:
        return ""
    forms = {words, _ANSWER["particles"].sub("", words)}
    for kind, pattern in (*_ASIDES.items(), ("no", _ANSWER["no"]), ("yes", _ANSWER["yes"])):
        if any(map(pattern.fullmatch, forms)):
            return kind
    return ""


def _is_question_to_interviewer(text: str) -> bool:
    """A question that speaks of the narrator ("你知道我们那时多穷吗") is a way of telling."""
    if len(text) > _LONGEST_ASIDE or len(_CLAUSE.findall(text)) > 1:
        return False
    is_put_to_us = _ANSWER["asking"].search(text) and _ANSWER["addressed"].search(text)
    return bool(is_put_to_us) and not _ANSWER["own"].search(text)


def sentences(text: str) -> list[str]:
    """Joined again, they are the text. Speech in quotation marks is not divided."""
    found, start, is_quoted = [], 0, False
    for mark in _QUOTE_OR_STOP.finditer(text):
        if mark[0] in "“「”」":
            is_quoted = mark[0] in "“「"
        elif not is_quoted:
            found.append(text[start : mark.end()])
            start = mark.end()
    return [*found, text[start:]] if text[start:] else found


def clauses(text: str) -> list[str]:
    return [clause.strip(_PUNCTUATION) for clause in _CLAUSE.findall(text)]


def mood_of(text: str) -> Mood:
    """Any doubt is resolved away from cheerfulness."""
    if _MOOD["grief"].search(text):
        return "grief"
    is_glad = _MOOD["joy"].search(text) and not is_negative(text)
    if _MOOD["hardship"].search(text):
        return "plain" if is_glad else "hardship"
    return "joy" if is_glad else "plain"


def is_negative(text: str) -> bool:
    return _MOOD["negation"].search(text) is not None


def denials(text: str) -> set[str]:
    """Which of a partner, children, school and work the narrator says that they never had."""
    found = set()
    for sentence in sentences(text.replace("’", "'")):
        is_about_another = False
        for clause in clauses(sentence):
            if _WHO["narrator"].search(clause):
                is_about_another = False
            elif _WHO["other"].search(clause):
                is_about_another = True
            if not is_about_another:
                found |= {name for name, pattern in _DENIALS.items() if pattern.search(clause)}
    return found


def continues(sentence: str) -> bool:
    """It leans on the sentence before, and would make no sense in another chapter."""
    return _WHO["continues"].match(sentence.lstrip()) is not None

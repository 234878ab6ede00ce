"""Names in Latin script."""

import re

from domain.text import language_of
from handlers.memoir.facts.english import NUMBER_AND_DATE_WORDS
from handlers.memoir.facts.mention import WORDS

_NEVER_NAMES = {*WORDS["english"]["never_names"].split(), *NUMBER_AND_DATE_WORDS}
_COMMON = set(WORDS["english"]["common"].split())

# The ending of "Tom's", "didn't" or "3rd" is no word of its own.
_WORD = re.compile(r"(?<=\d)(?:st|nd|rd|th|s)\b|([A-Za-zÀ-ÖØ-öø-ɏ]+)(?:'(?:s|t|d|m|ll|ve|re)\b)?")
_SENTENCE_BREAK = re.compile(r"""(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)\.|[!?:\n"“‘(—]|\s'""")
_ENDINGS = [
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ly", ""),
    ("ily", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
]


def new_names(polished: str, source: str) -> list[str]:
    told = {word.casefold() for word in _WORD.findall(source)}
    if language_of(polished) == "zh":
        known = told | NUMBER_AND_DATE_WORDS
        return [word for word in _WORD.findall(polished) if word and word.casefold() not in known]
    known = told | _NEVER_NAMES | {f"{word}s" for word in told}
    # A sentence's first word has a capital anyway, so it is a name unless we know it as an ordinary word.
    ordinary = _COMMON | {stem for word in told for stem in _stems(word)}
    return [
        word
        for sentence in _SENTENCE_BREAK.split(polished)
        for place, word in enumerate(filter(None, _WORD.findall(sentence)))
        if not word.islower() and word.casefold() not in known
        if place > 0 or ordinary.isdisjoint(_stems(word.casefold()))
    ]


def _stems(word: str) -> set[str]:
    """The word, and what it may be a form of. Short stems are left out, or Wes would be a form of "we"."""
    stems = {word.removesuffix(ending) + restored for ending, restored in _ENDINGS if word.endswith(ending)}
    if word.endswith(("ing", "ed")):
        stems |= {stem[:-1] for stem in stems if stem[-2:-1] == stem[-1:]}  # running
    return {word, *(stem for stem in stems if len(stem) > 2)}

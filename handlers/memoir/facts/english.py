"""Numbers and dates in English words."""

import re
from collections.abc import Iterator
from decimal import Decimal

from handlers.memoir.facts.mention import ARTICLE, HALF, NOTHING, WORDS, Mention, Reading, Value, each
from handlers.memoir.facts.numerals import scaled

_WORDS = WORDS["english"]


def _numbered(name: str, start: int = 1, step: int = 1) -> dict[str, int]:
    return {word: start + step * n for n, words in enumerate(_WORDS[name].split()) for word in words.split("/")}


_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_CARDINALS = _numbered("cardinals", 0) | _numbered("tens", 20, 10)
_ORDINALS = _numbered("ordinals") | _numbered("tenths", 20, 10) | {"hundredth": 100, "thousandth": 1000}
_DECADES = _numbered("decades", 20, 10)
_MONTHS = _numbered("months")
_WEEKDAYS = _numbered("weekdays")
_SMALL = _CARDINALS | _ORDINALS | _DECADES
_SINGLE_WORDS: dict[str, Reading] = {
    **{word: [("month", n)] for word, n in _MONTHS.items()},
    **{word + plural: [("weekday", n)] for word, n in _WEEKDAYS.items() for plural in ("", "s")},
    **{word: [("magnitude", n)] for word, n in _numbered("magnitudes", 2).items()},
    "twice": [("number", 2)],
    "half": HALF,
}
NUMBER_AND_DATE_WORDS = {*_SMALL, *_SCALES, *_SINGLE_WORDS}

_ANY_SCALE = "|".join(_SCALES)
_ANY_NUMBER = "|".join([*_SMALL, *_SCALES])
_MEASURES = "|".join(_WORDS["measures"].split())
_MENTION = re.compile(
    rf"""(?<![a-z]) (?:
      (?P<idiom>{"|".join(idiom.replace(" ", "[ -]") for idiom in _WORDS["idioms"])})
    | (?P<single>{"|".join(_SINGLE_WORDS)})
    | (?P<article>an?) (?=[ ](?:{_MEASURES})\b)
    | (?P<run>(?:{_ANY_NUMBER} | (?<![\d.])\d{{1,9}}(?:\.\d{{1,9}})?(?=[ ](?:{_ANY_SCALE})\b))
              (?:(?:[ -] | (?<=hundred)[ ]and[ ] | (?<=thousand)[ ]and[ ] | [ -]oh?[ -]) (?:{_ANY_NUMBER})\b){{0,12}})
    ) (?![a-z])""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_MEASURE = re.compile(f"[ -](?:{_MEASURES})\\b", re.IGNORECASE)
_BEFORE_A_MONTH = re.compile(r"(?:\b(?:in|of|by|since|until|last|that|early|late)|\d) $", re.IGNORECASE)
_AFTER_A_MONTH = re.compile(r",? \d")
_WISH = re.compile(r" (?:I|you|he|she|it|we|they|God|your|their|our)\b")


def english_mentions(text: str) -> Iterator[Mention]:
    for found in _MENTION.finditer(text):
        phrase = found[0].lower()
        if found["article"]:
            yield Mention(found[0], [[("number", 1)], NOTHING])  # "a year" may be retold as "one year"
        elif phrase == "one" and not _MEASURE.match(text, found.end()):
            yield Mention(found[0], [ARTICLE, NOTHING])
        elif found["run"]:
            yield Mention(found[0], _run_readings(re.split("[ -]", phrase)))
        elif found["single"] and not _is_verb(found):
            yield Mention(found[0], [_SINGLE_WORDS[phrase]])


def _is_verb(found: re.Match[str]) -> bool:
    text, (start, end) = found.string, found.span()
    if found[0] not in ("may", "march", "May"):
        return False
    if _BEFORE_A_MONTH.search(text, max(0, start - 7), start) or _AFTER_A_MONTH.match(text, end):
        return found[0] == "may" and text.endswith(("that ", "That "), 0, start)
    return found[0].islower() or _WISH.match(text, end) is not None


def _run_readings(words: list[str]) -> list[Reading]:
    values = _values(words)
    if len(values) == 2 and values[0] in (18, 19, 20) and values[1] < 100:  # nineteen fifty-eight
        values = [values[0] * 100 + values[1]]
    if words[-1] in _DECADES:
        return [each("decade", values)]
    return [each("number", values)]


def _values(words: list[str]) -> list[Value]:
    """Usually one value. A word that cannot continue a number starts the next: "two three-room flats"."""
    numbers: list[list[Value]] = [[]]
    for word in words:
        terms = numbers[-1]
        if word in _SCALES:
            numbers[-1] = scaled(terms or [1], _SCALES[word])
        elif word in ("oh", "o"):  # nineteen oh five
            numbers.append([])
        elif word != "and":
            value = _SMALL[word] if word in _SMALL else Decimal(word)
            if not terms or terms[-1] >= 100 or (terms[-1] in range(20, 100, 10) and value < 10):
                terms.append(value)
            else:
                numbers.append([value])
    return [sum(terms) for terms in numbers]

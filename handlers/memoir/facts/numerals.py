"""The value of a run of Chinese numerals, Arabic digits, or both."""

import re
from decimal import Decimal

from handlers.memoir.facts.mention import Value

_SPELLINGS = ["零〇○", "一壹幺", "二两兩贰俩", "三叁仨", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
DIGITS = {character: digit for digit, spellings in enumerate(_SPELLINGS) for character in spellings}
UNITS = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8}

_PIECE = re.compile(r"\d+(?:\.\d+)?|.")
_NEIGHBOURS = re.compile("[一二两三四五六七八九]{2}")


def values_of(run: str) -> list[Value]:
    """One value, or the two ends of an estimate: 七八 is 7 or 8, and 二三十 is 20 or 30."""
    run = run.replace(",", "").replace("廿", "二十").replace("卅", "三十")
    pair = _NEIGHBOURS.search(run)
    has_unit = any(character in UNITS for character in run)
    if pair and (has_unit or is_estimate(run)):
        return [_counted(run[: pair.start()] + digit + run[pair.end() :]) for digit in pair[0]]
    return [_counted(run) if has_unit else spelled_out(run)]


def is_estimate(run: str) -> bool:
    return _NEIGHBOURS.fullmatch(run) is not None and (DIGITS[run[1]] - DIGITS[run[0]] == 1 or run == "三五")


def spelled_out(run: str) -> Value:
    """Digit by digit, as in 一九五八."""
    return Decimal("".join(str(DIGITS.get(character, character)) for character in run))


def _counted(run: str) -> Value:
    terms: list[Value] = []
    count: Value = 0
    unit = 1
    for piece in _PIECE.findall(run):
        if piece in UNITS:
            unit = UNITS[piece]
            terms, count = scaled([*terms, count], unit), 0
        elif not (count := spelled_out(piece)):
            unit = 1
    # Speech drops the last unit: 一百二 is 120, where 一百零二 is 102.
    return sum(terms) + (count * max(unit // 10, 1) if count < 10 else count)


def scaled(terms: list[Value], unit: int) -> list[Value]:
    """A unit multiplies all the smaller terms before it, as 万 does in 三百二十万."""
    *before, count = terms
    while before and before[-1] < unit:
        count += before.pop()
    return [*before, (count or 1) * unit]

"""A number or a date in a text, reduced to what it asserts."""

import tomllib
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Literal

from msgspec import Struct

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))

Kind = Literal[
    "number",
    "article",  # the one of 一个院子
    "magnitude",  # how many digits: 几十 and "dozens" have two
    "short year",
    "decade",
    "month",
    "weekday",
    "lunar month",
    "lunar day",
    "proper name",
]
Value = int | Decimal
Fact = tuple[Kind, Value | str]
Reading = list[Fact]

ARTICLE: Reading = [("article", 1)]
HALF: Reading = [("number", Decimal("0.5"))]
NOTHING: Reading = []


class Mention(Struct, frozen=True):
    text: str
    readings: list[Reading]  # 七八年 is seven or eight years, or the year '78

    def facts(self) -> list[Fact]:
        """All that a narrator who said this has vouched for."""
        stated = [fact for reading in self.readings for fact in reading]
        return stated + [vaguer for fact in stated for vaguer in _implied(fact)]

    def follows_from(self, told: set[Fact]) -> bool:
        return any(told.issuperset(reading) for reading in self.readings)


def each(kind: Kind, values: Iterable[Value]) -> Reading:
    return [(kind, value) for value in values]


def _implied(fact: Fact) -> Reading:
    """1958 may be retold as '58 or the fifties. Never the reverse: '58 may be a grandfather's 1858, or 58 years."""
    kind, value = fact
    if isinstance(value, str):
        return []
    if kind == "short year":
        return [("decade", value // 10 * 10)]
    if kind != "number":
        return []
    implied: Reading = [("magnitude", len(str(int(value))))]
    if 1800 <= value < 2100:
        implied += [("short year", value % 100), ("decade", value // 10 * 10), ("decade", value % 100 // 10 * 10)]
    return implied

"""Numbers and dates in Chinese, and in the digits that both languages share."""

import re
from collections.abc import Iterator

from handlers.memoir.facts.mention import ARTICLE, HALF, NOTHING, WORDS, Mention, Reading, each
from handlers.memoir.facts.numerals import DIGITS, is_estimate, spelled_out, values_of

_WORDS = WORDS["chinese"]
_NAMES = {name: line.split()[0] for line in _WORDS["names"] for name in line.split()}
_LUNAR_MONTHS = {"正月": 1, "冬月": 11, "腊月": 12, "臘月": 12}

# Every repeat is bounded, which keeps the time linear and the values small.
_ARABIC = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18})(?:\.\d{1,9})?"
_HAN = "[零〇○一二两兩三四五六七八九十百千万萬亿廿卅]"
_RUN = (
    rf"(?:{_ARABIC}[ ]?[百千万萬亿]{{1,2}}){{1,3}}(?:\d{{1,4}}(?![\d.]))?|{_ARABIC}"
    rf"|[壹贰叁肆伍陆柒捌玖][拾佰仟][零壹贰叁肆伍陆柒捌玖拾佰仟万]{{0,12}}|{_HAN}{{1,16}}|[俩仨]"
)
_MENTION = re.compile(
    rf"""(?P<name>{"|".join(_NAMES)})
    | (?P<idiom>{"|".join(_WORDS["idioms"].split())})
    | (?P<pair>{"|".join(_WORDS["pairs"].split())})
    | (?P<year>(?:1[89]|20)\d\d) [-/.] (?P<month>1[0-2]|0?[1-9]) (?:[-/.](?P<day>\d\d?))? (?!\d)
    | (?:星期|礼拜|禮拜|周|週) (?P<weekday>[一二三四五六日天1-7]) (?![次回趟个十百\d]|(?<![日天])天)
    | (?P<lunar_month>{"|".join(_LUNAR_MONTHS)})
    | (?<![当最起]) 初 (?P<lunar_day>10|[一二三四五六七八九十1-9]) (?![十\d])
    | [几数上] (?P<magnitude>[十百千万]{{1,2}}) (?=[个人口年天里斤块元次名户亩米本家万岁])
    | (?P<half>半 (?=年|个?月|个?小时|个?钟头|斤|个?世纪) | (?<=[岁年点个])半)
    | (?P<whole>{_HAN}{{1,8}}) 点 (?P<fraction>[零一二三四五六七八九]{{1,4}}) (?![十分刻点起直])
    | (?P<prefix>第|头(?=一[次回胎年])|[农阴旧]历)? (?P<run>{_RUN})
    """,
    re.VERBOSE,
)
_MEASURE = re.compile(rf" ?(?:{'|'.join(_WORDS['measures'].split())})")
_MONTH = re.compile(r"(?:[、到至~-](?:\d\d?|[一二三四五六七八九十]{1,2}))? ?月")
_DECADE = re.compile(" ?年代|'?s\\b")
_YEAR = re.compile(" ?[年届级]")
_ENGLISH_SCALE = re.compile(" (?:hundred|thousand|million|billion|dozen)\\b", re.IGNORECASE)


def chinese_mentions(text: str) -> Iterator[Mention]:
    for found in _MENTION.finditer(text):
        # "2 million" is left to the English reader.
        if not found["idiom"] and not (found[0][-1].isdigit() and _ENGLISH_SCALE.match(text, found.end())):
            yield Mention(found[0], _run_readings(found) if found["run"] else _phrase_readings(found))


def _phrase_readings(found: re.Match[str]) -> list[Reading]:
    if found["name"]:
        return [[("proper name", _NAMES[found["name"]])]]
    if found["pair"]:
        return [[("number", 2)], NOTHING]
    if found["year"]:
        numbers = [int(part) for part in found.group("year", "day") if part]
        return [[*each("number", numbers), ("month", int(found["month"]))]]
    if day := found["weekday"]:
        return [each("weekday", [7] if day in "日天" else values_of(day))]
    if month := found["lunar_month"]:
        return [[("lunar month", _LUNAR_MONTHS[month])]]
    if day := found["lunar_day"]:
        school_year = [each("number", values_of(day))] if day in "一二三123" else []
        return [each("lunar day", values_of(day)), *school_year]
    if units := found["magnitude"]:
        return [[("magnitude", len(str(int(values_of(units)[0]))))]]
    if found["half"]:
        return [HALF]
    whole, fraction = values_of(found["whole"])[0], found["fraction"]
    return [[("number", whole + spelled_out(f"0.{fraction}"))]]


def _run_readings(found: re.Match[str]) -> list[Reading]:
    """What follows a number says whether it is a month, a year, or no number at all."""
    run, text, end = found["run"].replace(" ", ""), found.string, found.end()
    if len(run) > 1 and run != "一两":
        run = run.removesuffix("两")  # the weight, as in 二两酒
    values = values_of(run)
    numbers = each("number", values)
    if _MONTH.match(text, end) and max(values) <= 12:
        lunar = (found["prefix"] or "").endswith("历")
        return [each("month", values), *([each("lunar month", values)] if lunar else [])]
    if run in ("一", "1") and not found["prefix"] and not _MEASURE.match(text, end):
        return [ARTICLE, NOTHING if run == "一" else numbers]
    if _DECADE.match(text, end):
        return [each("decade", [value * 10 if value < 10 else value for value in values])]
    if _could_be_short_year(run) and (_YEAR.match(text, end) or text.endswith("'", 0, found.start())):
        year = [spelled_out(run)]
        return [numbers, each("short year", year), *([each("number", year)] if is_estimate(run) else [])]
    return [numbers]


def _could_be_short_year(run: str) -> bool:
    return len(run) == 2 and all(character in DIGITS or character.isdecimal() for character in run)

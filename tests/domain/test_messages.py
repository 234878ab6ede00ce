import re
from pathlib import Path
from string import Formatter

import pytest

from domain.messages import _CATALOGUE, Duration, say

ROOT = Path(__file__).parents[2]
NAMED = re.compile(
    r"(?:\b(?:say|Refusal|Invalid|Unauthenticated|Forbidden|NotFound|Conflict|TooLarge|TooMany|Unavailable"
    r'|OutcomeUnknown|ModelFailure)\(\s*|if_empty=)"(\w+)"'
)


def blanks(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_message_has_the_same_blanks_in_both_languages():
    for code, (chinese, english) in _CATALOGUE.items():
        assert blanks(chinese) == blanks(english), code
        assert re.search("[一-鿿]", chinese) and not re.search("[一-鿿]", english), code


def test_every_code_that_the_source_names_has_a_message():
    packages = ("api", "domain", "handlers", "projections", "scripts", "store")
    source = "".join(file.read_text() for package in packages for file in (ROOT / package).rglob("*.py"))
    named = set(NAMED.findall(source))
    assert "task_not_found" in named
    assert named <= set(_CATALOGUE)


def test_braces_in_a_detail_are_only_text():
    assert say("failed", "zh", reason="{reason}") == "处理失败: {reason}"


@pytest.mark.parametrize(
    ("duration", "chinese", "english"),
    [
        (Duration(0), "0秒", "0s"),
        (Duration(0.5), "0.5秒", "0.5s"),
        (Duration(10), "10秒", "10s"),
        (Duration(1800), "30分钟", "30m"),
        (Duration(3600), "1小时", "1h"),
        (Duration(90061), "1天1小时", "1d 1h"),
        (Duration(18000, in_minutes=True), "300分钟", "300m"),
    ],
)
def test_a_duration_is_told_in_its_two_largest_units(duration, chinese, english):
    assert (duration.words("zh"), duration.words("en")) == (chinese, english)

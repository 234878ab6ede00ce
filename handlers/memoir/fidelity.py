"""Whether a polished passage keeps to the numbers, dates and names that the narrator gave."""

import re
import unicodedata

from handlers.memoir.facts.chinese import chinese_mentions
from handlers.memoir.facts.english import english_mentions
from handlers.memoir.facts.mention import Mention
from handlers.memoir.facts.names import new_names


def inventions(polished: str, source: str) -> list[str]:
    """Each number, date or Latin-script name in `polished` that `source` lacks, once."""
    polished, source = _plain(polished), _plain(source)
    told = {fact for mention in _mentions(source) for fact in mention.facts()}
    figures = [mention.text for mention in _mentions(polished) if not mention.follows_from(told)]
    return list(dict.fromkeys(figures + new_names(polished, source)))


def _mentions(text: str) -> list[Mention]:
    return [*chinese_mentions(text), *english_mentions(text)]


def _plain(text: str) -> str:
    """Without full-width forms and accents. A Chinese comma parts numbers: it must not become the one in 1,000."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("，", "、").replace("’", "'")))

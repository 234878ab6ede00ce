"""A chapter's title, drawn from the narrator's words by the patterns in `words/titles.toml`."""

import re
from collections.abc import Sequence

from domain.life import Stage
from domain.text import Language
from handlers.memoir.rules.data import load
from handlers.memoir.rules.speech import clauses, is_negative

_TITLES = load("words/titles")
_MOST_PASSAGES = 20  # so that a long chapter costs no more, and its title settles
_MOST_OF_A_PASSAGE = 400
_ABBREVIATION = re.compile(r"\b(Mrs?|St)\.")


def title_for(stage: Stage, passages: Sequence[str], language: Language) -> str:
    opening = "\n".join(passage[:_MOST_OF_A_PASSAGE] for passage in passages[:_MOST_PASSAGES])
    # "I never went to college" must not name a chapter after college.
    affirmed = "\n".join(clause for clause in clauses(_ABBREVIATION.sub(r"\1", opening)) if not is_negative(clause))
    for pattern, title in _TITLES[language][stage]:
        if found := re.search(pattern, affirmed):
            return str(title).format(found[1].title() if found[1].islower() else found[1])
    return str(_TITLES["plain"][stage][language])

"""Mends typos in the words that matter: a slipped letter in English, a wrong homophone in Chinese."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache

from handlers.skills.words import LANGUAGE, LISTED, stem

_SYLLABLE_STARTS = [character.encode("gb2312") for character in "".join(LANGUAGE["syllables"].split())]
_LAST_SORTED_BY_SOUND = "座".encode("gb2312")
_RUN = re.compile(r"[a-z]{4,20}|[一-鿿]{2,}")


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        self._known = dict.fromkeys(words)
        self._meant = {typo: word for word in self._known for typo in _likely_typos(word)}

    def mend(self, text: str) -> str:
        return _RUN.sub(lambda run: self._english(run[0]) if run[0].isascii() else self._chinese(run[0]), text)

    def _english(self, word: str) -> str:
        if word in LISTED or word in self._known or stem(word) in self._known:
            return word
        if word in self._meant:
            return self._meant[word]
        for index in range(1, len(word)):
            shorter = word[:index] + word[index + 1 :]
            if shorter in self._known and (len(shorter) > 4 or word[index] == word[index - 1]):  # a letter too many
                return shorter
            if meant := self._meant.get(f"{word[:index]}?{word[index + 1 :]}"):
                return meant
        return word

    def _chinese(self, run: str) -> str:
        for start in range(len(run) - 1):
            pair = run[start : start + 2]
            if pair not in self._known and pair not in LISTED:
                meant = next((self._meant[sound] for sound in _sounds(pair) if sound in self._meant), pair)
                run = run[:start] + meant + run[start + 2 :]
        return run


def _likely_typos(word: str) -> Iterator[str]:
    """The shorter a word, the likelier that its neighbour is another word, so the fewer slips it is allowed."""
    if not word.isascii():
        yield from _sounds(word) if len(word) == 2 else ()
        return
    for index in range(1, len(word)):
        if len(word) >= 4:
            yield word[:index] + word[index + 1 : index + 2] + word[index] + word[index + 2 :]
        if len(word) >= 5:
            yield word[:index] + word[index + 1 :]
        if len(word) >= 7:
            yield f"{word[:index]}?{word[index + 1 :]}"


def _sounds(pair: str) -> tuple[str, str]:
    """The pair with either character known only by its sound."""
    return f"{pair[0]}{_syllable(pair[1])}", f"{_syllable(pair[0])}{pair[1]}"


@lru_cache(maxsize=8192)
def _syllable(character: str) -> str:
    code = character.encode("gb2312", errors="ignore")
    return str(bisect(_SYLLABLE_STARTS, code)) if b"" < code <= _LAST_SORTED_BY_SOUND else character

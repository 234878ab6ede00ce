"""Cuts Chinese and English text into words, each with its part in the sentence. The lists are in `language.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

LANGUAGE = tomllib.loads(Path(__file__).with_name("language.toml").read_text(encoding="utf-8"))
ADDRESS = "@"  # stands for any email address


class Word(NamedTuple):
    kind: str  # "noun", "verb", or a key of `[kinds]`
    text: str  # a Chinese noun is the whole run of characters between two listed words
    action: str = ""  # for a verb, the name that it shares with its synonyms

    @property
    def is_chinese(self) -> bool:
        return self.text >= "一"


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Just enough for "invoices" to meet "invoice", "weekly" "week", and "making" "make"."""
    word = re.sub(r"(?<=\w{3})(?:'s|(?<![su])s|ing|ly)$", "", word)
    return word if len(word) < 4 else re.sub("y$", "i", word.removesuffix("e"))


def _listed_words() -> Iterator[Word]:
    for noun in f"{LANGUAGE['vague']} {LANGUAGE['compounds']}".split():
        yield Word("noun", noun)
    for group, verbs in (LANGUAGE["verbs"] | LANGUAGE["jobs"]).items():
        for verb in verbs.split():
            first, joint, rest = verb.partition("_")
            action = verb if group == "other" else group
            yield Word("verb", verb, action)
            if verb.isascii():
                for form in (f"{first}s", f"{first}es", f"{first.removesuffix('e')}ing", f"{first}{first[-1]}ing"):
                    if form + joint + rest not in ("news", "setting", "settings"):
                        yield Word("verb", form + joint + rest, action)
    for kind, words in LANGUAGE["kinds"].items():
        yield from (Word(kind, word) for word in words.split())


LISTED = {word.text: word for word in _listed_words()} | {"\n": Word("stop", "\n")}
JOBS = frozenset(LANGUAGE["jobs"])
VAGUE = frozenset(stem(noun) for noun in LANGUAGE["vague"].split())

_WEAK_VERBS = {
    verb: Word("want", verb) if action == "want" else Word("verb", verb, action)
    for action, verbs in LANGUAGE["weak_verbs"].items()
    for verb in verbs.split()
}
_MEASURE = re.compile("一?[个封份张版套](?!人(?!主))|一下|一个")
_ARTICLE = re.compile(r"(?:(?!i |you |we )\w+ )?(?:an?|one)\b")  # perhaps after a recipient
_ADVERBS = ("really", "just", "also", "actually", "probably", "maybe", "possibly")
_PHRASE_OPENERS = frozenset("_".join(text.split("_")[:2]) for text in LISTED if "_" in text)
_WORD_OPENERS = frozenset(text[0] for text in LISTED) | _WEAK_VERBS.keys()
_QUOTATION = re.compile(r'“[^“”]*+”|「[^「」]*+」|《[^《》]*+》|"[^"]*+"')
_TOKEN = re.compile(
    r"(?P<address>[a-z0-9._%+-]{1,64}+@[a-z0-9-]++(?:\.[a-z0-9-]++)++)"
    r"|(?P<url>https?://[!-~]++|[a-z0-9-]{1,63}+(?:\.[a-z0-9]++)++)"
    r"|[a-z0-9]++(?:'[a-z]++)?|[一-鿿]++|(?P<gap>(?<=[一-鿿]) ++(?=[一-鿿]))|[\n?&、/,:()—.!;。]"
)
_HYPHEN_AFTER_A_LETTER = re.compile(r"-(?<=\b[a-z]-)(?=[a-z])", re.ASCII)  # e-book, t-shirt
_DETERMINERS = ("article", "definite")


def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _HYPHEN_AFTER_A_LETTER.sub("", text)


def split(text: str) -> list[Word]:
    """The words of a normalised text, without fillers and quotations."""
    words: list[Word] = []
    english: list[str] = []
    for token in _TOKEN.finditer(_QUOTATION.sub(" ", text)):
        if token.lastgroup is None and token[0] < "一":
            english.append(token[0])
            continue
        if english:
            words += _english(english)
            english = []
        match token.lastgroup:
            case "address":
                words.append(Word("address", ADDRESS))
            case "url":
                words.append(Word("noun", "url"))
            case "gap":
                words.append(LISTED[","])
            case _:
                words += _chinese(token[0])
    return [word for word in words + _english(english) if word.kind != "filler"]


@lru_cache(maxsize=4096)
def terms(word: Word) -> tuple[str, ...]:
    """What to look a noun up by. Chinese has no spaces, so every pair of characters may be a word."""
    if word.is_chinese:
        return tuple(word.text[start : start + 2] for start in range(max(1, len(word.text) - 1)))
    return (stem(word.text),)


def content_terms(words: Iterable[Word]) -> Iterator[str]:
    """The terms of the nouns and jobs among these words."""
    for word in words:
        if word.kind == "noun":
            yield from terms(word)
        elif word.action in JOBS:
            yield stem(word.action)


def _english(tokens: list[str]) -> list[Word]:
    tokens = [token for token in tokens if token not in _ADVERBS]  # they split phrases: "I'd really like"
    words = []
    start = 0
    while start < len(tokens):
        pair = "_".join(tokens[start : start + 2])
        for length in (4, 3, 2, 1) if pair in _PHRASE_OPENERS else (1,):
            if word := LISTED.get("_".join(tokens[start : start + length])):
                break
        if length == 1 and tokens[start] in _WEAK_VERBS and _ARTICLE.match(" ".join(tokens[start + 1 : start + 3])):
            word = _WEAK_VERBS[tokens[start]]
        words.append(word or Word("noun", tokens[start]))
        start += length
    return _with_verbs_as_nouns(words)


def _with_verbs_as_nouns(words: list[Word]) -> list[Word]:
    """In "a book club" and "my web design studio", nobody books or designs."""
    in_noun_phrase = False
    for index, word in enumerate(words):
        if word.kind == "that" and (index == 0 or words[index - 1].kind not in ("noun", "pronoun")):
            word = words[index] = Word("definite", word.text)
        takes_an_object = index + 1 < len(words) and words[index + 1].kind in (*_DETERMINERS, "pronoun")
        if in_noun_phrase and word.kind == "verb" and not takes_an_object and word.action not in ("say", *JOBS):
            words[index] = Word("noun", word.text)
        elif in_noun_phrase and word.kind in ("state", "to", "preposition") and _follows_an_article(words, index):
            words[index] = Word("filler", word.text)  # "a nice…", "a to-do…"
        elif word.kind not in ("noun", "filler"):
            in_noun_phrase = word.kind in _DETERMINERS and word.text not in ("this", "that", "one")
    return words


def _follows_an_article(words: list[Word], index: int) -> bool:
    before = [word.kind for word in words[max(0, index - 3) : index] if word.kind != "filler"]
    return before[-1:] == ["article"]


def _chinese(run: str) -> list[Word]:
    words: list[Word] = []
    start = 0
    while start < len(run):
        word = _listed_at(run, start) or Word("noun", run[start])
        start += len(word.text)
        if word.text in "下好" and words and words[-1].kind == "verb":  # "查下" and "做好" are only 查 and 做
            continue
        words.append(word)
    joined: list[Word] = []
    for index, word in enumerate(words):
        if word.kind == "verb" and _is_part_of_a_noun(words, index):
            word = Word("noun", word.text)
        if word.kind == "noun" and joined and joined[-1].kind == "noun":
            word = Word("noun", joined.pop().text + word.text)
        joined.append(word)
    return joined


def _is_part_of_a_noun(words: list[Word], verb: int) -> bool:
    """In "发个通知函" and "产品介绍册", nobody notifies or introduces."""
    if not 0 < verb < len(words) - 1 or words[verb + 1].kind != "noun":
        return False
    if words[verb - 1].kind == "article":
        return True
    if words[verb].action == "tell":  # "发封放假通知信"
        return words[verb - 1].kind == "noun" and _ends_a_counted_phrase(words, verb)
    is_loose_verb = words[verb].action not in ("make", "build", "write", "send", "say", *JOBS)
    is_suffix = len(words[verb + 1].text) == 1 and all(word.kind != "noun" for word in words[verb + 2 : verb + 3])
    is_not_needed = is_suffix or any(word.kind in ("verb", "want") for word in words[:verb])
    return words[verb - 1].kind == "noun" and is_loose_verb and is_not_needed


def _ends_a_counted_phrase(words: list[Word], verb: int) -> bool:
    is_counted = any(word.kind == "article" for word in words[:verb])
    return is_counted and all(word.kind == "noun" for word in words[verb + 1 :])


def _listed_at(run: str, start: int) -> Word | None:
    if run[start] not in _WORD_OPENERS:
        return None
    if run[start] in _WEAK_VERBS and _MEASURE.match(run, start + 1):
        return _WEAK_VERBS[run[start]]
    for length in (4, 3, 2, 1):
        if word := LISTED.get(run[start : start + length]):
            return word
    return None

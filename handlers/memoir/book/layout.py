"""What every format prints: the manuscript as numbered chapters of paragraphs, safe to put in XML."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from domain.life import Draft
from domain.text import Language, language_of, one_line
from handlers.memoir.book.manuscript import Manuscript

# In bytes of UTF-8, where a Han character weighs three letters: about what it says.
SHORT_PASSAGE = 300
FULL_PARAGRAPH = 660

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")


class Wording(Struct, frozen=True, kw_only=True):
    """The book's own few words."""

    tag: str
    untitled: str
    byline: str
    contents: str
    chapter: str
    numerals: list[str]
    before_title: str
    nothing_yet: str
    full_stop: str
    sentence_gap: str


WORDING: dict[Language, Wording] = {
    "zh": Wording(
        tag="zh-CN",
        untitled="回忆录",
        byline="{}　口述",
        contents="目录",
        chapter="第{}章",
        numerals=list("一二三四五六七八九十"),
        before_title="　",
        nothing_yet="这本书还没有动笔。不着急，故事慢慢讲，讲过的都会记在这里。",
        full_stop="。",
        sentence_gap="",
    ),
    "en": Wording(
        tag="en",
        untitled="A Memoir",
        byline="as told by {}",
        contents="Contents",
        chapter="Chapter {}",
        numerals=["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"],
        before_title=": ",
        nothing_yet="Nothing is written yet. There is no hurry: each story will be kept here as it is told.",
        full_stop=".",
        sentence_gap=" ",
    ),
}


class Section(Struct, frozen=True, kw_only=True):
    anchor: str
    label: str  # 第一章, Chapter One
    title: str  # may be empty
    heading: str  # both, on one line
    paragraphs: list[str]


class Layout(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    author: str
    byline: str
    modified: str  # to the second, as EPUB insists
    language: Language
    words: Wording
    chapters: list[Section]


def lay_out(manuscript: Manuscript) -> Layout:
    words = WORDING[manuscript.language]
    author = _printable_line(manuscript.author)
    chapters = [(chapter.title, list(_paragraphs(chapter.passages))) for chapter in manuscript.chapters]
    written = [(title, paragraphs) for title, paragraphs in chapters if paragraphs]
    return Layout(
        id=_printable_line(manuscript.id),
        title=_printable_line(manuscript.title) or words.untitled,
        author=author,
        byline=author and words.byline.format(author),
        modified=f"{manuscript.updated_at[:19]}Z",
        language=manuscript.language,
        words=words,
        chapters=[_section(n, _printable_line(title), text, words) for n, (title, text) in enumerate(written, 1)],
    )


def _section(number: int, title: str, paragraphs: list[str], words: Wording) -> Section:
    label = words.chapter.format(words.numerals[number - 1] if number <= len(words.numerals) else number)
    heading = label + words.before_title + title if title else label
    return Section(anchor=f"chapter-{number}", label=label, title=title, heading=heading, paragraphs=paragraphs)


def _printable_line(text: str) -> str:
    return one_line(_UNPRINTABLE.sub("", text))


def _paragraphs(passages: list[Draft]) -> Iterator[str]:
    """Short passages on one subject run together. A long one, or one with lines of its own, stands as it was told."""
    for _, on_one_subject in groupby(passages, lambda passage: passage.slot):
        running = ""
        for lines in filter(None, map(_lines, on_one_subject)):
            short = len(lines) == 1 and _weight(lines[0]) <= SHORT_PASSAGE
            if running and (not short or _weight(running + lines[0]) > FULL_PARAGRAPH):
                yield running
                running = ""
            if short:
                running = _continued(running, lines[0])
            else:
                yield from lines
        if running:
            yield running


def _lines(passage: Draft) -> list[str]:
    return [text for line in _UNPRINTABLE.sub("", passage.text).splitlines() if (text := line.strip())]


def _continued(paragraph: str, sentence: str) -> str:
    """People often type no full stop, and without one two sentences would read as a third that nobody said."""
    words = WORDING[language_of(sentence)]
    gap = words.sentence_gap if paragraph else ""
    return paragraph + gap + sentence + (words.full_stop if sentence[-1].isalnum() else "")


def _weight(text: str) -> int:
    return len(text.encode())

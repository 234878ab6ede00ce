"""One narrator's memoir: what is yet to be written, and the state that the interviewer and the writer share.

Passages are streams of their own, so this stays small however long the book gets.
"""

from collections.abc import Iterator
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.events import Event
from domain.life import Stage, Subject
from domain.memoir_events import (
    NARRATOR,
    BookShared,
    BookUnshared,
    ChapterCorrected,
    ChaptersRead,
    ChapterTitled,
    LanguageChanged,
    MemoirOpened,
    MessageQueued,
    MessageWritten,
    QuestionPut,
    StageChosen,
    Style,
    StyleChosen,
    SubjectSkipped,
    WritingFailed,
)
from domain.moments import Moment, shifted
from domain.text import Language
from domain.work import Job

WRITING, TITLING = "writing", "titling"
RETITLED_AT = (1, 4, 16)  # passages: a chapter has more to draw a title from as it grows
REMEMBERED_QUESTIONS = 40
REMEMBERED_IDS = 1000
MAX_LINKS = 100
LONGEST_PAUSE_SECONDS = 30


class ChapterState(Struct, frozen=True, gc=False):
    passages: int = 0
    title: str | None = None
    is_title_fixed: bool = False
    is_title_due: bool = False
    is_new: bool = False
    updated_at: Moment = ""


class Memoir(Aggregate, frozen=True, kw_only=True):
    kind = "memoir"

    language: Language = "zh"
    style: Style | None = None
    chosen_stage: Stage = "childhood"
    unwritten: tuple[int, ...] = ()
    failures: int = 0
    retry_at: Moment = ""
    chapters: dict[Stage, ChapterState] = {}
    titlings: int = 0
    skipped: tuple[Subject, ...] = ()
    asked_ids: tuple[str, ...] = ()
    asked_texts: tuple[str, ...] = ()
    turns: int = 0
    read_through: int = 0
    corrected_at: int = 0  # a position: what was said before it may have been taken back, so no prompt repeats it
    link_hashes: tuple[str, ...] = ()

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case MemoirOpened(language) | LanguageChanged(language):
                return replace(self, language=language)
            case QuestionPut(question):
                ids = (*self.asked_ids, question.id)[-REMEMBERED_IDS:] if question.id else self.asked_ids
                texts = self.asked_texts if question.id else (*self.asked_texts, question.text)[-REMEMBERED_QUESTIONS:]
                return replace(self, asked_ids=ids, asked_texts=texts, turns=self.turns + 1)
            case SubjectSkipped(subject):
                return replace(self, skipped=(*self.skipped, subject))
            case StageChosen(stage):
                return replace(self, chosen_stage=stage)
            case StyleChosen(style):
                return replace(self, style=style)
            case BookShared(link_hash):
                return replace(self, link_hashes=(*self.link_hashes, link_hash))
            case BookUnshared():
                return replace(self, link_hashes=())
        return self._evolve_book(event, at)

    def _evolve_book(self, event: Event, at: Moment) -> Self:
        match event:
            case MessageQueued(said):
                return replace(self, unwritten=(*self.unwritten, said))
            case WritingFailed():
                pause = min(LONGEST_PAUSE_SECONDS, 2 ** min(self.failures, 10))
                return replace(self, failures=self.failures + 1, retry_at=shifted(at, pause))
            case MessageWritten(_, stages):
                memoir = replace(self, unwritten=self.unwritten[1:], failures=0, retry_at="")
                for stage in stages:
                    memoir = memoir._with(stage, _grown(memoir.chapter(stage), at))
                return memoir
            case ChapterCorrected(stage, added):
                memoir = self._with(stage, _corrected(self.chapter(stage), added, at))
                return replace(memoir, corrected_at=self.position, asked_texts=(), titlings=self.titlings + 1)
            case ChapterTitled(stage, title, by):
                old = self.chapter(stage)
                new = replace(
                    old, title=title or old.title, is_title_fixed=by == NARRATOR, is_title_due=False, updated_at=at
                )
                return replace(self._with(stage, new), titlings=self.titlings + 1)
            case ChaptersRead():
                read = {stage: replace(chapter, is_new=False) for stage, chapter in self.chapters.items()}
                return replace(self, chapters=read, read_through=self.position)
        return self

    def keys(self) -> tuple[str, ...]:
        return (memoir_key(str(self.owner)), *map(link_key, self.link_hashes))

    def jobs(self) -> Iterator[Job]:
        if self.unwritten:
            first = self.unwritten[0]
            yield Job(WRITING, f"{first}/{self.failures}", not_before=self.retry_at, queued_at=first)
        if self.next_to_title:
            yield Job(TITLING, str(self.titlings))

    @property
    def next_to_title(self) -> Stage | None:
        return next((stage for stage, chapter in self.chapters.items() if chapter.is_title_due), None)

    def chapter(self, stage: Stage) -> ChapterState:
        return self.chapters.get(stage) or ChapterState()

    def _with(self, stage: Stage, chapter: ChapterState) -> Self:
        return replace(self, chapters={**self.chapters, stage: chapter})


def memoir_key(user_id: str) -> str:
    return f"memoir:{user_id}"


def link_key(link_hash: str) -> str:
    return f"book:{link_hash}"


def _grown(chapter: ChapterState, at: Moment) -> ChapterState:
    count = chapter.passages + 1
    is_due = not chapter.is_title_fixed and (chapter.is_title_due or chapter.title is None or count in RETITLED_AT)
    return replace(chapter, passages=count, is_title_due=is_due, is_new=True, updated_at=at)


def _corrected(chapter: ChapterState, added: int, at: Moment) -> ChapterState:
    """A title that we made may hold the very words that were taken back, so it goes at once."""
    chapter = replace(chapter, passages=chapter.passages + added, updated_at=at)
    chapter = replace(chapter, is_new=chapter.is_new and chapter.passages > 0)
    return chapter if chapter.is_title_fixed else replace(chapter, title=None, is_title_due=chapter.passages > 0)

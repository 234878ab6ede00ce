"""What can happen to a memoir. Its passages and conversations have events of their own."""

from typing import Literal

from domain.events import Event
from domain.life import Question, Stage, Subject
from domain.text import Language
from domain.usage import Calls

Style = Literal["polished", "verbatim"]

NARRATOR = "narrator"


class MemoirOpened(Event, frozen=True, tag="memoir.opened"):
    language: Language


class LanguageChanged(Event, frozen=True, tag="memoir.language_changed"):
    language: Language


class MessageQueued(Event, frozen=True, tag="memoir.message_queued"):
    said: int  # the position of a `conversation.said`


class MessageWritten(Event, frozen=True, tag="memoir.message_written"):
    said: int
    stages: tuple[Stage, ...]  # one for each passage that it gave
    by: str
    calls: Calls = ()


class WritingFailed(Event, frozen=True, tag="memoir.writing_failed"):
    reason: str
    calls: Calls = ()


class ChapterCorrected(Event, frozen=True, tag="memoir.chapter_corrected"):
    stage: Stage
    passages_added: int  # -1, 0 or 1


class ChapterTitled(Event, frozen=True, tag="memoir.chapter_titled"):
    stage: Stage
    title: str | None  # None if no usable one came: it keeps what it had
    by: str  # NARRATOR, rules, or a model
    calls: Calls = ()


class ChaptersRead(Event, frozen=True, tag="memoir.chapters_read"):
    pass


class QuestionPut(Event, frozen=True, tag="memoir.question_put"):
    question: Question


class SubjectSkipped(Event, frozen=True, tag="memoir.subject_skipped"):
    subject: Subject


class StageChosen(Event, frozen=True, tag="memoir.stage_chosen"):
    stage: Stage


class StyleChosen(Event, frozen=True, tag="memoir.style_chosen"):
    style: Style


class BookShared(Event, frozen=True, tag="memoir.book_shared"):
    link_hash: str


class BookUnshared(Event, frozen=True, tag="memoir.book_unshared"):
    pass

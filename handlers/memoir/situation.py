"""What an interviewer knows when it is its turn, and what it gives back."""

from msgspec import Struct

from domain.life import Question, Stage, Subject
from domain.text import Language


class Situation(Struct, frozen=True, kw_only=True):
    language: Language
    said: tuple[str, ...]  # since the last reply; nothing if the narrator only asked to start, or to skip
    was_skipped: bool  # the last question, by the button or in words
    is_greeting_due: bool  # nothing has been said to the narrator in this conversation yet
    last: Question | None
    stage: Stage  # the current one
    wanted: tuple[Subject, ...]  # best first: the empty slots from the current stage on, then those of thin chapters
    snippets: dict[Subject, str]  # of the slots that are filled
    skipped: frozenset[Subject]
    asked_ids: tuple[str, ...]  # every bank question so far, oldest first
    turns: int  # replies so far, in all conversations
    history: tuple[tuple[str, str], ...] = ()  # the latest (role, text) before `said`; the role is user or agent
    asked_texts: tuple[str, ...] = ()  # the latest questions, in all conversations


class Turn(Struct, frozen=True):
    messages: tuple[str, ...]  # one to three
    question: Question | None

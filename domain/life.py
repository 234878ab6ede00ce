"""The shape of a life story: five stages, each with four things to ask about."""

from typing import Literal

from msgspec import Struct

Stage = Literal["childhood", "education", "career", "family", "belief"]

SLOTS: dict[Stage, tuple[str, ...]] = {
    "childhood": ("place", "people", "daily_life", "turning_event"),
    "education": ("school", "teachers_friends", "interests", "turning_event"),
    "career": ("first_job", "work_life", "achievement", "hardship"),
    "family": ("partner", "children", "home_life", "turning_event"),
    "belief": ("values", "influence", "regret", "advice"),
}
STAGES: tuple[Stage, ...] = tuple(SLOTS)


class Subject(Struct, frozen=True, gc=False):
    stage: Stage
    slot: str


class Question(Struct, frozen=True, gc=False):
    """What the interviewer last asked."""

    subject: Subject
    text: str
    id: str | None = None  # in the question bank, if it came from there


class Draft(Struct, frozen=True, gc=False):
    """A passage for the book."""

    stage: Stage
    text: str
    slot: str | None = None
    snippet: str = ""

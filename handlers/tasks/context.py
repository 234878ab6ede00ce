"""What surrounds a request: the user's preferences and the session's earlier turns, and how each is put into words."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from domain.run import Profile, Run
from domain.task import Task
from domain.text import clipped, one_line
from projections import preferences, tasks
from store.database import Database

EARLIER_TURNS = 6
TURN_CHARACTERS = 1000
METADATA_KEYS = 30
NOTE_CHARACTERS = 200


class Turn(Struct, frozen=True):
    id: str
    request: str
    reply: str
    skills: tuple[str, ...]
    run_id: str | None
    status: str


class Context(Struct, frozen=True):
    profile: Profile
    earlier: list[Turn]


def context_of(db: Database, state: Task | Run) -> Context:
    user_id, turns = str(state.owner), []
    if state.s_id:
        parents = tasks.turns_named(db, (state.parent,)) if isinstance(state, Run) and state.parent else []
        asked_at = (parents[0] if parents else state).first_position
        turns = [turn_of(turn) for turn in tasks.earlier_turns(db, user_id, state.s_id, asked_at, EARLIER_TURNS)]
    return Context(_bounded(preferences.profile(db, user_id)), turns)


def turn_of(state: Task | Run) -> Turn:
    run_id: str | None
    if isinstance(state, Run):
        request, reply, skills, run_id = state.request, state.report or state.error, state.skills, state.id
    else:
        request, reply, run_id = state.input, state.reply, state.run_id
        skills = state.intent.skill_names if state.intent else ()
    said = clipped(request, TURN_CHARACTERS), clipped(reply or "", TURN_CHARACTERS)
    return Turn(state.id, *said, skills, run_id, state.status)


def profile_in_words(profile: Profile) -> str:
    """Labelled as in a preference file."""
    facts = {"邮箱": profile.email, "地址": profile.address} | profile.metadata
    parts = [f"{name}: {_plain(value)}" for name, value in facts.items() if value is not None]
    return "; ".join(
        one_line(clipped(part, NOTE_CHARACTERS + 100)) for part in [*parts, *(n.summary for n in profile.notes)]
    )


def turns_in_words(turns: Sequence[Turn]) -> str:
    told = [{"user": turn.request, "skills": turn.skills, "assistant": turn.reply} for turn in turns]
    return "\n".join(msgspec.json.encode(turn).decode() for turn in told)


def instruction_for(request: str, requirements: Sequence[str], profile: Profile) -> str:
    demands = "".join(f"[要求: {requirement}]" for requirement in requirements)
    known = profile_in_words(profile)
    return f"{request}{demands} [用户偏好信息:{known}]" if known else request + demands


def _bounded(profile: Profile) -> Profile:
    short = [(key, value) for key, value in profile.metadata.items() if len(key + _plain(value)) <= NOTE_CHARACTERS]
    return msgspec.structs.replace(profile, metadata=dict(short[-METADATA_KEYS:]))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()

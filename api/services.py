"""What the routes are given to work with."""

from pathlib import Path

from msgspec import Struct

from handlers.accounts.identity import Identities
from handlers.accounts.logins import Logins
from handlers.kanban.board import Board
from handlers.skills.library import SkillLibrary
from handlers.tracker import Tracker
from store.log import Log
from store.tails import Tails


class Options(Struct, frozen=True, kw_only=True):
    public_url: str
    cors_origins: tuple[str, ...]
    trust_local: bool
    model: str | None
    max_history: int
    daily_requests: int
    max_concurrent_tasks: int
    task_timeout: float
    directories: dict[str, Path]


class Services(Struct, frozen=True, kw_only=True):
    options: Options
    log: Log
    tails: Tails
    identities: Identities
    logins: Logins
    skills: SkillLibrary
    board: Board
    tracker: Tracker
    started: float  # on the monotonic clock

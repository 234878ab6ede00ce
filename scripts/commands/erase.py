"""`ibbot erase`."""

from argparse import Namespace
from collections import Counter
from functools import cache, partial

from domain.account import phone_key
from domain.errors import NotFound
from domain.run import CHAT, Run
from handlers.accounts.commands import plain_phone
from handlers.audit.erasure import let_go, runs_left_by, streams_of_user, streams_of_work
from handlers.audit.workspaces import remove_workspaces
from handlers.causes import OPERATOR, new_action
from handlers.kanban.board import Board
from handlers.preferences.files import file_name, remove_file
from projections import accounts
from scripts.agents_file import load_roster
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from store.erasure import erase, scrub
from store.storage import Storage

_KINDS = {
    "ibbot": "iBBot task",
    "rtagent": "rtagent task",
    "t": "card",
    "receipt": "kept reply",
    "allowance": "daily count",
}
_USER_STAYS = "Their cards and comments on the board stay, under no name, and so does what agents made of those."
_WORK_STAYS = "Preferences noted from it stay, as does what later work made of it. Cards that wait for it go ahead."
_MESSAGE_STAYS = "The message that it answered stays in the agent's session: --user {agent} erases its sessions."


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings) as storage, storage.db.maintenance():
        try:
            user_id = arguments.user if arguments.phone is None else _user_with(storage, arguments.phone)
            streams = streams_of_work(storage, arguments.stream) if user_id is None else _streams_of(storage, user_id)
        except (Problem, NotFound):
            if arguments.yes:
                scrub(storage)  # in case an earlier erasure was interrupted just before this
            raise
        print("Erasing:" if arguments.yes else "This would erase, for good:")
        for kind, count in Counter(stream.partition("_")[0] for stream in streams).items():
            print(f"  {count} × {_KINDS.get(kind, kind)}")
        print(_USER_STAYS if user_id else _what_stays_of_work(storage, arguments.stream))
        if not arguments.yes:
            print("Nothing was changed. Add --yes to go on.")
            return
        _erase(storage, streams, user_id, settings)
    print("Done. Exports made before now still hold it.")


def _user_with(storage: Storage, phone: str) -> str:
    account = accounts.by_key(storage.db, phone_key(plain_phone(phone)))
    if account is None:
        raise NotFound("account_not_found")
    # The account goes first, so only this id can finish an erasure that is interrupted.
    print(f"{account.phone} is the user {account.owner}.", flush=True)
    return str(account.owner)


def _streams_of(storage: Storage, user_id: str) -> list[str]:
    if streams := streams_of_user(storage, user_id):
        return streams
    raise Problem(f"nothing is stored for the user {user_id}; a registered number goes after --phone")


def _what_stays_of_work(storage: Storage, stream: str) -> str:
    work = storage.load(stream)
    if isinstance(work, Run) and work.purpose == CHAT:
        return f"{_WORK_STAYS}\n{_MESSAGE_STAYS.format(agent=work.owner)}"
    return _WORK_STAYS


def _erase(storage: Storage, streams: list[str], user_id: str | None, settings: Settings) -> None:
    cause = new_action(OPERATOR)
    board = cache(lambda: Board(load_roster(settings)))  # most erasures need no agents.toml, nor its passwords
    while streams:  # work in flight may start another stream before its own is erased
        remove_workspaces(settings.task_dir, streams)
        erase(storage, streams, cause, partial(let_go, board=board))
        streams = streams_of_user(storage, user_id) if user_id else runs_left_by(storage, streams)
    if user_id:
        remove_file(settings.user_prefs_dir / file_name(user_id))
    scrub(storage)

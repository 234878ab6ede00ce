"""`ibbot erase`."""

from argparse import Namespace
from collections import Counter
from functools import cache, partial

from domain.errors import NotFound
from handlers.audit.erasure import let_go, remove_workspaces, runs_left_by, streams_of_user, streams_of_work
from handlers.causes import OPERATOR, new_action
from handlers.kanban.board import Board
from handlers.preferences.mirror import file_name, remove_file
from scripts.agents_file import load_roster
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from store.erasure import erase, scrub

_KINDS = {
    "ibbot": "iBBot task",
    "rtagent": "rtagent task",
    "t": "card",
    "receipt": "kept reply",
    "allowance": "daily count",
}
_USER_STAYS = "Their cards and comments on the board stay, under no name, and so does what agents made of those."
_WORK_STAYS = "Preferences noted from it stay, as does what later work made of it. Cards that wait for it go ahead."


def run(arguments: Namespace, settings: Settings) -> None:
    user_id = arguments.user
    with opened(settings) as storage, storage.db.maintenance():
        find = (
            partial(streams_of_user, storage, user_id)
            if user_id is not None
            else partial(streams_of_work, storage, arguments.stream)
        )
        try:
            if not (streams := find()):
                raise Problem(f"nothing is stored for the user {user_id}")
        except (Problem, NotFound):
            if arguments.yes:
                scrub(storage)  # in case an earlier erasure was interrupted just before this
            raise
        counts = Counter(stream.partition("_")[0] for stream in streams)
        print("Erasing:" if arguments.yes else "This would erase, for good:")
        print("\n".join(f"  {count} × {_KINDS.get(kind, kind)}" for kind, count in counts.items()))
        print(_USER_STAYS if user_id else _WORK_STAYS)
        if not arguments.yes:
            print("Nothing was changed. Add --yes to go on.")
            return
        cause = new_action(OPERATOR)
        board = cache(lambda: Board(load_roster(settings)))  # most erasures need no agents.toml, nor its passwords
        while streams:  # work in flight may start another stream before its own is erased
            remove_workspaces(settings.task_dir, streams)
            erase(storage, streams, cause, partial(let_go, board=board))
            streams = find() if user_id else runs_left_by(storage, streams)
        if user_id:
            remove_file(settings.user_prefs_dir / file_name(user_id))
        scrub(storage)
    print("Done. Exports made before now still hold it.")

"""`ibbot import-prefs`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from domain.errors import Invalid, TooLarge
from handlers.preferences.commands import import_preferences, unknown_part
from projections.preference_file import parse
from projections.preferences import UserPreferences, of_users
from scripts.database import as_operator, opened
from scripts.problems import Problem
from scripts.settings import Settings
from store import clock
from store.storage import Storage

MAX_FILE_BYTES = 16 * 1024 * 1024


def run(arguments: Namespace, settings: Settings) -> int:
    """A bad file is named and changes nothing; the others are imported all the same."""
    files = [file for path in map(Path, arguments.paths) for file in _files_at(path)]
    failures = 0
    with ExitStack() as stack:
        storage = None
        for file in files:
            try:
                read = _read(file)
                storage = storage or stack.enter_context(opened(settings, create=True))  # only for a good file
                print(f"{file}: {_import(storage, read)}")
            except (Invalid, TooLarge, OSError) as fault:
                print(f"ibbot: {file} was not imported: {fault}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise Problem(f"there is no {path}")
    if not path.is_dir():
        return [path]
    # Not hidden ones: macOS leaves a ._NAME.md beside each file that it copies.
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".md" and not file.name.startswith("."))
    if not files:
        raise Problem(f"there is no .md file in {path}")
    return files


def _read(file: Path) -> UserPreferences:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise OSError(f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        return parse(file.read_text("utf-8-sig"), clock.now())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid("bad_preference_file", line=line, reason="it is not UTF-8 text: save it as UTF-8") from None


def _import(storage: Storage, read: UserPreferences) -> str:
    nothing = UserPreferences(read.user_id)
    known = of_users(storage.db, [read.user_id]).get(read.user_id)
    new = unknown_part(read, known or nothing)
    if known and new == nothing:
        return f"user {read.user_id}, nothing new"
    as_operator(storage, partial(import_preferences, read=new))
    details = bool(new.email) + bool(new.address) + len(new.metadata)
    counts = f"{details} detail(s), {len(new.preferences)} preference(s), {len(new.history)} history line(s)"
    return f"user {read.user_id}, imported {counts}"

"""`ibbot import-prefs`."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from domain.errors import Refusal
from handlers.preferences.commands import import_preferences
from projections.preference_file import parse
from projections.preferences import UserPreferences
from scripts.database import as_operator, opened
from scripts.problems import Problem
from scripts.settings import Settings
from store import clock

MAX_FILE_BYTES = 16 * 1024 * 1024


def run(arguments: Namespace, settings: Settings) -> int:
    """A bad file is named and changes nothing; the others are imported all the same."""
    files = [file for path in map(Path, arguments.paths) for file in _files_at(path)]
    failures = 0
    with opened(settings, create=True) as storage:
        for file in files:
            try:
                read = _read(file)
                as_operator(storage, partial(import_preferences, read=read))
                print(f"{file}: {read.user_id}, {len(read.preferences)} preferences, {len(read.history)} history lines")
            except (Refusal, Problem, OSError) as problem:
                print(f"ibbot: {file} was not imported: {problem}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise Problem(f"there is no {path}")
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".md") if path.is_dir() else [path]
    if not files:
        raise Problem(f"there is no .md file in {path}")
    return files


def _read(file: Path) -> UserPreferences:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise Problem(f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        return parse(file.read_text("utf-8-sig"), clock.now())
    except UnicodeDecodeError:
        raise Problem("it is not UTF-8 text: save it as UTF-8") from None

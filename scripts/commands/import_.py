"""`ibbot import`."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from handlers.audit.unfinished import cancel_work
from projections.work import WORK
from scripts.database import SCHEMA, as_operator, opened
from scripts.problems import Problem
from scripts.progress import progress_bar
from scripts.settings import Settings
from store.backup import BadBackup, check_backup, finish_import, load, read_header, read_rows
from store.mapper import RecordMapper
from store.rebuild import rebuild


def run(arguments: Namespace, settings: Settings) -> None:
    try:
        with Path(arguments.file).open("rb") as file:
            _import(file, arguments.unfinished, settings)
    except BadBackup as error:
        raise Problem(f"{arguments.file} was not imported: {error}") from None


def _import(file: BinaryIO, unfinished: str | None, settings: Settings) -> None:
    header = read_header(file)
    check_backup(file, RecordMapper(SCHEMA.aggregates, SCHEMA.events))  # before the database is touched
    if header.unfinished and not unfinished:
        raise Problem(
            f"the export has {header.unfinished} unfinished jobs, which may have gone on where it was made. "
            "Add --unfinished resume if that server has not run since, or else --unfinished cancel"
        )
    with opened(settings, create=True, importing=True, with_views=False) as storage, storage.db.maintenance():
        if storage.db.head().position and not storage.is_being_imported():
            raise Problem(f"{storage.db.label} is not empty. Import into a new one, before any server is started on it")
        load(storage, read_rows(file))
        with progress_bar("Building the views") as progress:
            rebuild(storage, storage.views, progress)
        if unfinished == "cancel":
            for stream in {row.stream for row in WORK.select(storage.db)}:
                as_operator(storage, partial(cancel_work, stream=stream))
        finish_import(storage)
    print(f"Imported {header.position} events into {storage.db.label}. The export's head is\n{header.head}")

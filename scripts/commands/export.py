"""`ibbot export`."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import NamedTemporaryFile

from handlers.audit.lost_files import check_for_lost_files
from projections import work
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from store.backup import BadBackup, write_backup
from store.verify import BrokenChain


def run(arguments: Namespace, settings: Settings) -> None:
    """The file appears whole or not at all, so a failed export never replaces a good one."""
    target = Path(arguments.file).resolve()
    if target.exists() and not (target.is_file() and _may_be_replaced(target)):
        raise Problem(f"{target} is there already, and is not an earlier export")
    with opened(settings) as storage, storage.db.maintenance():
        with storage.db.snapshot():
            head, unfinished = storage.db.head(), sum(work.counts(storage.db).values())
        with NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as draft:
            try:
                write_backup(storage, head, unfinished, draft.file)  # type: ignore[arg-type]
                check_for_lost_files(storage)
                draft.flush()
                os.fsync(draft.fileno())
                Path(draft.name).replace(target)
            except (BrokenChain, BadBackup) as damage:
                raise Problem(f"nothing was exported, because the database is damaged: {damage}") from None
            finally:
                Path(draft.name).unlink(missing_ok=True)
    print(f"Wrote {head.position} events to {target}. Its head is\n{head.hash.hex()}")


def _may_be_replaced(file: Path) -> bool:
    with file.open("rb") as existing:
        start = existing.read(40)
    return not start or b"ibbot-export" in start

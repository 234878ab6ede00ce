"""Opening the log, with the application's aggregates and views."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from domain.catalogue import AGGREGATES, EVENTS
from domain.errors import Unavailable
from handlers.causes import OPERATOR, new_action
from projections.accounts import ACCOUNTS
from projections.cards import CARD_COUNTS, CARDS
from projections.conversations import CONVERSATIONS, MESSAGES
from projections.counts import COUNTS
from projections.memoirs import MEMOIRS, PASSAGES
from projections.preferences import DETAILS, ENTRIES, HISTORY
from projections.search import CARD_EDITS, SEARCH
from projections.tasks import RUNS, TASKS
from projections.threads import THREADS
from projections.work import WORK
from scripts.data_folder import DataFolder
from scripts.problems import Problem
from scripts.progress import progress_bar
from scripts.settings import Settings
from store.mapper import UnreadableLog
from store.rebuild import rebuild
from store.storage import Schema, Storage
from store.transaction import Transaction
from store.writer import Writer

T = TypeVar("T")

SCHEMA = Schema(
    AGGREGATES,
    EVENTS,
    [
        ACCOUNTS,
        CARD_COUNTS,
        CARD_EDITS,
        CARDS,
        CONVERSATIONS,
        MEMOIRS,
        MESSAGES,
        PASSAGES,
        COUNTS,
        DETAILS,
        ENTRIES,
        HISTORY,
        RUNS,
        SEARCH,
        TASKS,
        THREADS,
        WORK,
    ],
)


@contextmanager
def opened(
    settings: Settings, *, create: bool = False, importing: bool = False, with_views: bool = True
) -> Iterator[Storage]:
    """A view that this version would fill differently is rebuilt first."""
    folder = DataFolder(settings.ibbot_data_dir)
    if create and not settings.ibbot_database_url:
        folder.create()
    try:
        storage = Storage(settings.ibbot_database_url or folder.database, SCHEMA, create=create, importing=importing)
        try:
            if stale := with_views and storage.stale_views():
                with (
                    storage.db.maintenance(),
                    progress_bar(f"Rebuilding {', '.join(view.name for view in stale)}") as progress,
                ):
                    rebuild(storage, storage.stale_views(), progress)  # another node may have done it meanwhile
            yield storage
        finally:
            storage.db.disconnect()
    except UnreadableLog as error:
        raise Problem(error) from None
    except Unavailable as outage:
        raise Problem(f"the database cannot be used: {str(outage.__cause__).strip()}") from None


def as_operator(storage: Storage, command: Callable[[Transaction], T]) -> T:
    return Writer(storage).run(command, new_action(OPERATOR))

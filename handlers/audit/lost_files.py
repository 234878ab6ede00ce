"""Finding task files that the log names, and that the database no longer holds."""

from collections.abc import Iterator
from itertools import islice

from domain.run import RunBriefed, ToolFinished
from store.files import file_key, keys_held
from store.recorder import EVENTS
from store.storage import Storage
from store.verify import BrokenChain

FILES_AT_ONCE = 200


def check_for_lost_files(storage: Storage) -> None:
    """Raises BrokenChain at the first. It decodes events, so check the chain before."""
    db, named = storage.db, _files_named(storage)
    while some := list(islice(named, FILES_AT_ONCE)):
        held = keys_held(db, [key for _, key in some])
        for position, key in some:
            # Read again, because an erasure may have taken both since.
            if key not in held and (link := EVENTS.get(db, position)) and link.state:
                raise BrokenChain(position, f"(in {link.originator_id}) names a file that was removed")


def _files_named(storage: Storage) -> Iterator[tuple[int, str]]:
    """The position of each event that names a file, with the file's key."""
    for record in storage.scan([RunBriefed.topic(), ToolFinished.topic()]):
        if isinstance(record.event, RunBriefed | ToolFinished):
            for file in filter(None, record.event.files.values()):
                yield record.position, file_key(record.stream, file.hash)

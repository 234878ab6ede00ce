"""Finding task files that the log names, and that the database no longer holds."""

from domain.run import RunBriefed, ToolFinished
from store.chain import Link
from store.recorder import EVENTS
from store.storage import Storage
from store.verify import BrokenChain

FILES_AT_ONCE = 200

_TOPICS = (RunBriefed.topic(), ToolFinished.topic())


class FileCheck:
    """Takes events that the chain has vouched for."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._named: dict[str, Link] = {}

    def take(self, link: Link) -> None:
        event = self._storage.mapper.from_link(link).event if link.topic in _TOPICS else None
        if isinstance(event, RunBriefed | ToolFinished):
            for file in filter(None, event.files.values()):
                self._named.setdefault(f"{link.originator_id}/{file.hash}", link)
        if len(self._named) >= FILES_AT_ONCE:
            self.finish()

    def finish(self) -> None:
        db, named, self._named = self._storage.db, self._named, {}
        held = {key for (key,) in db.query(f"SELECT key FROM task_files WHERE {db.among('key')}", list(named))}
        for key, link in named.items():
            # Read again, because an erasure may have taken both since.
            if key not in held and (now := EVENTS.get(db, link.notification_id)) and now.state:
                raise BrokenChain(link.notification_id, f"(in {link.originator_id}) names a file that was removed")

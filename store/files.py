"""Outside the log: the content of task files. Events name a file by its hash."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from store.database import Database
from store.tables import Index, Table


class StoredFile(Struct, gc=False):
    key: str
    stream: str
    content: bytes


FILES = Table("task_files", StoredFile, Index("stream"))


def save_files(db: Database, stream: str, contents: Mapping[str, bytes]) -> None:
    db.change(FILES, [StoredFile(f"{stream}/{digest}", stream, content) for digest, content in contents.items()])


def read_files(db: Database, stream: str, hashes: Iterable[str]) -> dict[str, bytes]:
    found = FILES.among(db, [f"{stream}/{digest}" for digest in hashes])
    return {file.key.rpartition("/")[2]: file.content for file in found}

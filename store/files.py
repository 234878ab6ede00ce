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


def file_key(stream: str, digest: str) -> str:
    return f"{stream}/{digest}"


def save_files(db: Database, stream: str, contents: Mapping[str, bytes]) -> None:
    db.change(FILES, [StoredFile(file_key(stream, digest), stream, content) for digest, content in contents.items()])


def read_files(db: Database, stream: str, hashes: Iterable[str]) -> dict[str, bytes]:
    found = FILES.among(db, [file_key(stream, digest) for digest in hashes])
    return {file.key.rpartition("/")[2]: file.content for file in found}


def keys_held(db: Database, keys: list[str]) -> set[str]:
    """Those of them that have a file. No content is read."""
    return {key for (key,) in db.query(f"SELECT key FROM task_files WHERE {db.among('key')}", keys)}

"""A whole database as JSON Lines: a header, the events, the files, the refresh tokens, and a checksum of all that."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from store.chain import Head, Link
from store.files import FILES, StoredFile
from store.mapper import RecordMapper, UnreadableLog
from store.recorder import EVENTS, first_positions
from store.refresh_tokens import REFRESH_TOKENS, RefreshToken
from store.storage import FORMAT, IMPORTING, VERSIONS, Storage, Version
from store.tables import Table
from store.verify import BrokenChain, Verifier, is_intact, links, stored_files

ROWS_AT_ONCE = 2000
BYTES_AT_ONCE = 4 * 2**20
MAX_LINE_BYTES = 128 * 2**20


class BadBackup(Exception):
    pass


class Header(Struct, tag="ibbot-export"):
    format: int
    position: int
    head: str
    unfinished: int  # jobs


class EventLine(Struct, tag="event", gc=False):
    position: int
    stream: str
    version: int
    topic: str
    state: str  # the stored JSON, as a string, so that no byte of it can change
    salt: str
    digest: str
    hash: str


class FileLine(Struct, tag="file"):
    file: StoredFile


class TokenLine(Struct, tag="refresh_token"):
    token: RefreshToken


class End(Struct, tag="end"):
    sha256: str


Row = Link | StoredFile | RefreshToken

_DECODER = msgspec.json.Decoder(Header | EventLine | FileLine | TokenLine | End)
_TABLES: dict[type, Table[Any]] = {Link: EVENTS, StoredFile: FILES, RefreshToken: REFRESH_TOKENS}


def write_backup(storage: Storage, head: Head, unfinished: int, out: BinaryIO) -> None:
    """Up to `head`, nothing changes but by an erasure, so the server need not pause. The caller keeps erasures off."""
    checksum = sha256()
    for line in _lines(storage, head, unfinished):
        encoded = msgspec.json.encode(line) + b"\n"
        checksum.update(encoded)
        out.write(encoded)
    out.write(msgspec.json.encode(End(checksum.hexdigest())) + b"\n")


def read_header(file: BinaryIO) -> Header:
    file.seek(0)
    try:
        header = msgspec.json.decode(file.readline(1000), type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise BadBackup("it is not a file that `ibbot export` wrote") from None
    if header.format != FORMAT:
        raise BadBackup(f"it is in format {header.format}, and this ibbot reads format {FORMAT}")
    return header


def read_rows(file: BinaryIO) -> Iterator[Row]:
    """Checks as it goes, and at the end. Only a file that was read to its end without BadBackup is sound."""
    header, checksum, verifier = read_header(file), sha256(), Verifier()
    file.seek(0)
    for number, encoded in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        try:
            line = _DECODER.decode(encoded)
            if isinstance(line, End):
                if line.sha256 != checksum.hexdigest() or file.read(1) or verifier.finish().hash.hex() != header.head:
                    raise BadBackup("it was altered: its checksum or its last hash does not match")
                return
            checksum.update(encoded)
            if not isinstance(line, Header):
                yield _row(line, verifier)
        except (msgspec.DecodeError, ValueError, BrokenChain) as error:
            raise BadBackup(f"it was cut or altered at line {number}: {error}") from None
    raise BadBackup("it was cut short")


def check_backup(file: BinaryIO, mapper: RecordMapper) -> None:
    """All of it, and that this version can read each event, so that an import does not stop half way."""
    for row in read_rows(file):
        if isinstance(row, Link):
            try:
                mapper.from_link(row)
            except (UnreadableLog, msgspec.DecodeError) as error:
                raise BadBackup(f"event {row.notification_id} cannot be read: {error}") from None


def load(storage: Storage, rows: Iterable[Row]) -> None:
    """Fills an empty database, which stays marked as unusable until `finish_import`."""
    db = storage.db
    with db.locked():
        db.change(VERSIONS, [Version("log", IMPORTING)])
        for table in _TABLES.values():
            db.query(f"DELETE FROM {table.name}")  # what an interrupted import left
    for batch in _batches(rows):
        with db.locked():
            db.change(_TABLES[type(batch[0])], batch)


def finish_import(storage: Storage) -> None:
    with storage.db.locked():
        storage.db.change(VERSIONS, [Version("log", FORMAT)])


def _lines(storage: Storage, head: Head, unfinished: int) -> Iterator[Struct]:
    def had_begun(stream: str) -> bool:
        return any(position <= head.position for position in first_positions(storage.db, [stream]))

    yield Header(FORMAT, head.position, head.hash.hex(), unfinished)
    verifier = Verifier()  # an import would refuse a broken chain, and by then it may be the only copy
    for link in links(storage.db, head.position):
        verifier.take(link)
        place = (link.notification_id, link.originator_id, link.originator_version, link.topic)
        yield EventLine(*place, link.state.decode(), link.salt.hex(), link.digest.hex(), link.hash.hex())
    verifier.finish()
    for file in stored_files(storage.db):
        if not is_intact(file):
            raise BadBackup(f"a file of {file.stream} was changed: it does not match its hash")
        if had_begun(file.stream):
            yield FileLine(file)
    yield from (TokenLine(token) for token in REFRESH_TOKENS.select(storage.db) if had_begun(token.account))


def _row(line: EventLine | FileLine | TokenLine, verifier: Verifier) -> Row:
    if isinstance(line, EventLine):
        salt, digest, chained = map(bytes.fromhex, (line.salt, line.digest, line.hash))
        link = Link(line.position, line.stream, line.version, line.topic, line.state.encode(), salt, digest, chained)
        verifier.take(link)
        return link
    if isinstance(line, FileLine) and not is_intact(line.file):
        raise ValueError("a task's file does not match its hash")
    return line.file if isinstance(line, FileLine) else line.token


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        if batch and (type(row) is not type(batch[0]) or len(batch) >= ROWS_AT_ONCE or size > BYTES_AT_ONCE):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += len(row.state) if isinstance(row, Link) else len(row.content) if isinstance(row, StoredFile) else 0
    if batch:
        yield batch

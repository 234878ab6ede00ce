"""The hash chain. Each hash covers a salted digest of the event, so an event can be erased and the chain hold."""

from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct

FORMAT_TAG = b"ibbot-log-1"
SALT_BYTES = 16


class Head(NamedTuple):
    position: int
    hash: bytes


GENESIS = Head(0, bytes(32))


class Link(Struct, gc=False):
    """A row of `stored_events`. The first five names are the ones that `eventsourcing` uses."""

    notification_id: int  # the position
    originator_id: str  # the stream
    originator_version: int
    topic: str
    state: bytes  # the envelope and data as JSON; empty once erased
    salt: bytes  # empty once erased
    digest: bytes
    hash: bytes


def digest_of(salt: bytes, state: bytes) -> bytes:
    return sha256(salt + state).digest()


def hash_of(previous: bytes, position: int, stream: str, version: int, topic: str, digest: bytes) -> bytes:
    parts = (FORMAT_TAG, previous, b"%d" % position, stream.encode(), b"%d" % version, topic.encode(), digest)
    return sha256(b"".join([len(part).to_bytes(4) + part for part in parts])).digest()

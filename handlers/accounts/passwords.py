"""Password hashes. Hashing is slow on purpose, so it runs beside the server, a few at a time."""

import unicodedata
from functools import cache

import anyio
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from domain.errors import Invalid, Unavailable

MIN_LENGTH, MAX_LENGTH = 8, 128
MAX_WAITING = 200

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's setting for Argon2id
_turns = anyio.CapacityLimiter(2)


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise Invalid("bad_password", least=MIN_LENGTH, most=MAX_LENGTH)
    return _hasher.hash(_plain(password))


def turn() -> anyio.CapacityLimiter:
    """To be held around `hashed` and `matches`."""
    if _turns.statistics().tasks_waiting >= MAX_WAITING:
        raise Unavailable("overloaded")
    return _turns


async def hashed(password: str) -> str:
    return await anyio.to_thread.run_sync(hash_password, password)


async def matches(password: str, password_hash: str | None) -> bool:
    """Takes as long when there is no such account, so that the time tells nothing."""

    def verify() -> bool:
        try:
            return _hasher.verify(password_hash or _decoy(), _plain(password)) and password_hash is not None
        except VerificationError:
            return False

    return await anyio.to_thread.run_sync(verify)


def _plain(password: str) -> str:
    return unicodedata.normalize("NFKC", password)  # an input method may be in full-width mode on one day only


@cache
def _decoy() -> str:
    return _hasher.hash("")

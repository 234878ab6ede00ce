"""Slows down the guessing of passwords. Each server counts for itself."""

from cachetools import TTLCache

from domain.errors import TooMany

WINDOW_SECONDS = 300
PER_ACCOUNT = 10
PER_ADDRESS = 50


class LoginThrottle:
    def __init__(self) -> None:
        self._failures: TTLCache[tuple[str, str], int] = TTLCache(100_000, WINDOW_SECONDS)

    def admit(self, phone: str, address: str) -> None:
        """Counts the try as a failure until it is known to be none, so that guesses sent together all count."""
        limits = {("account", phone): PER_ACCOUNT, ("address", address): PER_ADDRESS}
        if any(self._failures.get(who, 0) >= limit for who, limit in limits.items()):
            raise TooMany("too_many_logins", retry_after=WINDOW_SECONDS)
        for who in limits:
            self._failures[who] = self._failures.get(who, 0) + 1

    def forgive(self, phone: str, address: str) -> None:
        self._failures.pop(("account", phone), None)
        if (count := self._failures.pop(("address", address), 0)) > 1:
            self._failures["address", address] = count - 1

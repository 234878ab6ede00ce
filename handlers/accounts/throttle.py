"""Slows down the guessing of passwords. Each server counts for itself."""

import math
import time
from collections.abc import Callable

from cachetools import TTLCache
from msgspec import Struct

from domain.errors import TooMany

WINDOW_SECONDS = 300
PER_ACCOUNT = 10
PER_ADDRESS = 50


class Window(Struct):
    """Opens at a first failure. Nothing extends it, or a busy address would never be forgiven."""

    ends: float
    failures: int = 0


class LoginThrottle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._windows = TTLCache[tuple[str, str], Window](100_000, WINDOW_SECONDS, clock)

    def admit(self, account: str, address: str) -> None:
        """Counts the try as a failure until it is known to be none, so that guesses sent together all count."""
        now, limits = self._clock(), {("account", account): PER_ACCOUNT, ("address", address): PER_ADDRESS}
        full = [w.ends for who, limit in limits.items() if (w := self._windows.get(who)) and w.failures >= limit]
        if full:
            raise TooMany("too_many_logins", retry_after=math.ceil(max(full) - now))
        for who in limits:
            self._windows.setdefault(who, Window(now + WINDOW_SECONDS)).failures += 1

    def forgive(self, account: str, address: str) -> None:
        """The address keeps its other failures, or a guesser could wipe them with an account of their own."""
        self._windows.pop(("account", account), None)
        if window := self._windows.get(("address", address)):
            window.failures -= 1
            if not window.failures:
                self._windows.pop(("address", address), None)

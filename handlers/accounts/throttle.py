"""Slows down the guessing of passwords and the making of accounts. Each server counts for itself."""

import math
import time
from collections.abc import Callable

from cachetools import TTLCache
from msgspec import Struct

from domain.errors import TooMany

WINDOW_SECONDS = 300
PER_ACCOUNT = 10
PER_ADDRESS = 50
REGISTRATIONS_AN_HOUR = 50


class _Window(Struct):
    """Opens at a first try. Nothing extends it, or a busy address would never be forgiven."""

    ends: float
    tries: int = 0


class _Tally:
    def __init__(self, limit: int, seconds: float, clock: Callable[[], float]) -> None:
        self._limit = limit
        self._clock = clock
        self._windows = TTLCache[str, _Window](100_000, seconds, clock)

    def seconds_to_wait(self, who: str) -> int:
        now, window = self._clock(), self._windows.get(who)
        return math.ceil(window.ends - now) if window and window.tries >= self._limit else 0

    def count(self, who: str) -> None:
        self._windows.setdefault(who, _Window(self._clock() + self._windows.ttl)).tries += 1

    def take_back(self, who: str) -> None:
        if window := self._windows.get(who):
            window.tries -= 1
            if not window.tries:
                self.clear(who)

    def clear(self, who: str) -> None:
        self._windows.pop(who, None)


class LoginThrottle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._accounts = _Tally(PER_ACCOUNT, WINDOW_SECONDS, clock)
        self._addresses = _Tally(PER_ADDRESS, WINDOW_SECONDS, clock)

    def admit(self, account: str, address: str) -> None:
        """Counts the try as a failure until it is known to be none, so that guesses sent together all count."""
        if wait := max(self._accounts.seconds_to_wait(account), self._addresses.seconds_to_wait(address)):
            raise TooMany("too_many_logins", retry_after=wait)
        self._accounts.count(account)
        self._addresses.count(address)

    def forgive(self, account: str, address: str) -> None:
        """The address keeps its other failures, or a guesser could wipe them with an account of their own."""
        self._accounts.clear(account)
        self._addresses.take_back(address)


class RegistrationThrottle:
    def __init__(self) -> None:
        self._addresses = _Tally(REGISTRATIONS_AN_HOUR, 3600, time.monotonic)

    def admit(self, address: str) -> None:
        """A try that fails counts too, since it may tell which numbers are registered."""
        if wait := self._addresses.seconds_to_wait(address):
            raise TooMany("too_many_registrations", retry_after=wait)
        self._addresses.count(address)

"""Keeping the rules off the event loop when there is much to read."""

from collections.abc import Callable
from typing import TypeVar

from anyio import to_thread

T = TypeVar("T")

SHORT_CHARACTERS = 1000  # a few milliseconds of rules, which is not worth a thread


async def worked_out(work: Callable[[], T], characters: int) -> T:
    return work() if characters <= SHORT_CHARACTERS else await to_thread.run_sync(work)

"""Background chores, which must outlive whatever goes wrong in one round."""

import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import anyio

from domain.errors import OUTAGES

Chore = Callable[[], Coroutine[Any, Any, None]]

logger = logging.getLogger(__name__)


async def repeat(chore: Callable[[], Awaitable[object]], pause: float = 0, pause_after_error: float = 0.5) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            if not isinstance(error, OUTAGES):
                logger.exception("a background chore went wrong, and will be tried again")
            await anyio.sleep(pause or pause_after_error)
        else:
            await anyio.sleep(pause)

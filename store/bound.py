"""How much may queue. A burst may queue deep; after an overflow, the queue is kept short until the flood ends."""

import math
import time

MAX_WAITING = 2000
MAX_WAITING_IN_A_FLOOD = 256
FLOOD_SECONDS = 1.0


class Bound:
    def __init__(self) -> None:
        self._last_refusal = -math.inf

    def refuses(self, waiting: int) -> bool:
        now = time.monotonic()
        is_flood = now - self._last_refusal < FLOOD_SECONDS
        if is_full := waiting >= MAX_WAITING or (is_flood and waiting >= MAX_WAITING_IN_A_FLOOD):
            self._last_refusal = now
        return is_full

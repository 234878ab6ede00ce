"""Who the log says acted."""

import random
import time
from contextvars import ContextVar

from domain.aggregate import Aggregate
from domain.events import Cause, Record

SYSTEM = "system"
OPERATOR = "operator"  # someone at the server's command line
ANONYMOUS = "anonymous"  # someone not yet logged in

CORRELATION_ID: ContextVar[str | None] = ContextVar("correlation_id", default=None)  # for the server's own log


def new_action(actor: str) -> Cause:
    """Something that a person or their program began: the start of a chain of causes."""
    correlation_id = f"c_{time.time_ns() // 10**6:011x}{random.getrandbits(40):010x}"  # in order, for its index's sake
    CORRELATION_ID.set(correlation_id)
    return Cause(actor, correlation_id)


def following(state: Aggregate) -> Cause:
    """Something that the system does because of a stream's latest event."""
    return Cause(SYSTEM, state.correlation_id, state.position)


def caused_by(record: Record) -> Cause:
    return Cause(SYSTEM, record.correlation_id, record.position)

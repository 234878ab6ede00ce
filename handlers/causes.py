"""Who the log says acted."""

import random

from domain.aggregate import Aggregate
from domain.events import Cause, Record

SYSTEM = "system"
OPERATOR = "operator"  # someone at the server's command line
ANONYMOUS = "anonymous"  # someone not yet logged in


def new_action(actor: str) -> Cause:
    """Something that a person or their program began: the start of a chain of causes."""
    return Cause(actor, f"c_{random.getrandbits(64):016x}")


def following(state: Aggregate) -> Cause:
    """Something that the system does because of a stream's latest event."""
    return Cause(SYSTEM, state.correlation_id, state.position)


def caused_by(record: Record) -> Cause:
    return Cause(SYSTEM, record.correlation_id, record.position)

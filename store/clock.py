"""The time."""

from datetime import UTC, datetime

from domain.moments import Moment, moment


def now() -> Moment:
    return moment(datetime.now(UTC))

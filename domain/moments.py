"""Times. A moment is UTC text, `2024-01-01T12:00:00.000Z`: it reads well in the log and sorts as it stands."""

from datetime import UTC, datetime, timedelta

Moment = str


def moment(when: datetime) -> Moment:
    return when.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def shifted(at: Moment, seconds: float) -> Moment:
    return moment(datetime.fromisoformat(at) + timedelta(seconds=seconds))


def seconds_between(start: Moment, end: Moment) -> float:
    return max(0.0, (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds())


def epoch_milliseconds(at: Moment) -> int:
    return round(datetime.fromisoformat(at).timestamp() * 1000)

"""Times. A moment is UTC text, `2024-01-01T12:00:00.000Z`: it reads well in the log and sorts as it stands."""

import re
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


def read_moment(text: str) -> Moment:
    """A time that someone typed. One with no zone is UTC. Raises ValueError."""
    with_its_plus = re.sub(r"(?<=T)(\S+) (?=\d\d:?\d\d$)", r"\1+", text.strip())  # a URL turns + into a space
    try:
        when = datetime.fromisoformat(with_its_plus)
        if not 1970 <= when.year < 9999:
            raise ValueError
    except ValueError:
        raise ValueError(f"{text} is not a time such as 2024-01-01T12:00:00Z") from None
    return moment(when if when.tzinfo else when.replace(tzinfo=UTC))

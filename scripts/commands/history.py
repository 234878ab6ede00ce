"""`ibbot history`. It shows what an auditor would see."""

from argparse import Namespace

import msgspec

from domain.access import Caller
from domain.errors import NotFound
from domain.moments import read_moment
from domain.text import clipped, one_line
from handlers.causes import OPERATOR
from projections import audit
from projections.audit import AuditedEvent, Wanted
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings

AUDITOR = Caller(OPERATOR, OPERATOR, "auditor")


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings) as storage:
        if arguments.at:
            state = audit.state_of(storage, AUDITOR, arguments.id, None, _moment(arguments.at))
            _print_json(state)
            return
        if arguments.trace:
            positions = audit.trace(storage, arguments.id)
        else:
            positions, _ = audit.find(storage, Wanted(stream=arguments.id), 2**31, 0)
        if not positions:
            raise NotFound("stream_not_found")
        events = audit.audited(storage, AUDITOR, positions)
    if arguments.json:
        _print_json(events)
    else:
        print("\n".join(_in_words(event, with_stream=arguments.trace) for event in events))


def _print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def _moment(text: str) -> str:
    try:
        return read_moment(text)
    except ValueError as error:
        raise Problem(error) from None


def _in_words(event: AuditedEvent, *, with_stream: bool) -> str:
    place = f"{event.stream} v{event.version}" if with_stream else f"v{event.version}"
    if event.at is None:
        return f"#{event.position} {place} {event.type} (erased)"
    cause = f", after #{event.causation}" if event.causation else ""
    lines = [f"#{event.position} {event.at} {place} {event.type} by {event.actor}{cause}"]
    for name, value in (event.data or {}).items():
        if value not in (None, "", [], {}):
            shown = msgspec.json.encode(value).decode()  # as JSON, so that no escape code reaches the terminal
            lines.append(f"    {name}: {clipped(one_line(shown), 200)}")
    return "\n".join(lines)

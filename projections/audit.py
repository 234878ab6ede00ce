"""What an auditor asks of the log: events by any filter, a stream as it was, and a whole chain of causes."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from domain.access import Caller
from domain.aggregate import Aggregate
from domain.card import Card
from domain.card_events import CardTriaged
from domain.errors import Forbidden, NotFound
from domain.events import Blank, Record
from domain.moments import Moment, shifted
from domain.run import Run, RunBriefed
from domain.task import Task
from domain.visibility import Sight, sight_of
from projections import accounts, search, threads
from store.recorder import EVENTS, first_positions
from store.storage import Storage


class Wanted(Struct, frozen=True, kw_only=True):
    after: int = 0
    stream: str = ""
    correlation_id: str = ""
    user_id: str = ""
    type: str = ""
    since: Moment = ""
    until: Moment = ""
    q: str = ""


class AuditedEvent(Struct):
    position: int
    stream: str
    version: int
    type: str
    at: Moment | None  # this and all that follows, but the hash, is gone once the event is erased
    actor: str | None
    actor_id: str | None
    user_id: str | None
    correlation_id: str | None
    causation: int | None
    data: dict[str, Any] | None
    hash: str


def find(storage: Storage, wanted: Wanted, limit: int, offset: int) -> tuple[list[int], int]:
    """The positions of one page, and how many match in all."""
    db = storage.db
    first = max(wanted.after + 1, _first_at(storage, wanted.since) if wanted.since else 1)
    last = _first_at(storage, shifted(wanted.until, 0.001)) - 1 if wanted.until else db.head().position
    filters: list[tuple[str, *tuple[object, ...]]] = []
    if wanted.stream:
        filters.append(("originator_id = ?", wanted.stream))
    if wanted.type:
        filters.append(("topic = ?", wanted.type))
    if wanted.user_id:
        filters.append((f"originator_id IN ({threads.LED_TO})", *threads.bounds(threads.owner_lead(wanted.user_id))))
    if wanted.correlation_id:
        filters.append((db.among("notification_id", "integer"), _caused_by(storage, {wanted.correlation_id})))
    candidates = _holding(storage, wanted.q, range(first, last + 1)) if wanted.q else range(first, last + 1)
    if not filters:
        return list(candidates[offset : offset + limit]), len(candidates)
    if wanted.q:
        filters.append((db.among("notification_id", "integer"), candidates))
    # With `+ 0`, a filter's index is used in place of a walk along the log.
    where = " AND ".join(["notification_id + 0 BETWEEN ? AND ?", *(condition for condition, *_ in filters)])
    parameters = [first, last, *(parameter for _, *given in filters for parameter in given)]
    page = f"SELECT notification_id, count(*) OVER () FROM stored_events WHERE {where} ORDER BY notification_id + 0"
    found = db.query(f"{page} LIMIT ? OFFSET ?", *parameters, limit, offset)
    total = found[0][1] if found else db.query(f"SELECT count(*) FROM stored_events WHERE {where}", *parameters)[0][0]
    return [position for position, _ in found], total


def trace(storage: Storage, stream: str) -> list[int]:
    """All that followed from each action on it, with the start of each stream touched and each skill's text."""
    if not storage.history(stream):
        raise NotFound("stream_not_found")
    own = [record for _, history in storage.histories(family(storage, stream)) for record in history]
    records = _chains(storage, {record.correlation_id for record in own if record.correlation_id})
    documents = {name for record in records for name in _documents_of(record)}
    context = first_positions(storage.db, {record.stream for record in records} | documents)
    return sorted({*(record.position for record in (*own, *records)), *context})


def audited(storage: Storage, caller: Caller, positions: list[int]) -> list[AuditedEvent]:
    links = sorted(EVENTS.among(storage.db, positions), key=lambda link: link.notification_id)
    records = [storage.mapper.from_link(link) for link in links]
    names = accounts.names(storage.db, {record.actor for record in records})
    shown = []
    for link, r in zip(links, records, strict=True):
        is_open = link.state and sight_of(caller, r.stream, r.owner) is Sight.EVERYTHING
        data = msgspec.json.decode(link.state)["data"] if is_open else None
        envelope = (
            r.at or None,
            names[r.actor] or None,
            r.actor or None,
            r.owner,
            r.correlation_id or None,
            r.causation,
        )
        shown.append(AuditedEvent(r.position, r.stream, r.version, link.topic, *envelope, data, link.hash.hex()))
    return shown


def state_of(storage: Storage, caller: Caller, stream: str, version: int | None, at: Moment) -> Aggregate:
    history = [record for record in storage.history(stream) if not isinstance(record.event, Blank)]
    if not history:
        raise NotFound("stream_not_found")
    if sight_of(caller, stream, history[0].owner) is not Sight.EVERYTHING:
        raise Forbidden("stream_is_private")
    wanted = version or sum(not at or record.at <= at for record in history)
    state = storage.load(stream, wanted) if 0 < wanted <= len(history) else None
    if state is None:
        raise NotFound("no_such_version", latest=len(history), began=history[0].at)
    return state


def family(storage: Storage, stream: str) -> list[str]:
    """A task or card, with its runs."""
    state = storage.load(stream)
    if isinstance(state, Run) and state.whole != stream:
        state = storage.load(state.whole) or state
    runs = state.runs if isinstance(state, Card) else (state.run_id,) if isinstance(state, Task) else ()
    return list({stream, *([state.id] if state else []), *filter(None, runs)})


def _chains(storage: Storage, correlation_ids: set[str]) -> list[Record]:
    streams = {stream for lead in correlation_ids for stream in threads.streams_of(storage.db, lead)}
    return [
        r for _, history in storage.histories(list(streams)) for r in history if r.correlation_id in correlation_ids
    ]


def _caused_by(storage: Storage, correlation_ids: set[str]) -> list[int]:
    return [record.position for record in _chains(storage, correlation_ids)]


def _documents_of(record: Record) -> Iterable[str]:
    event = record.event
    if isinstance(event, RunBriefed):
        return event.skills.values()
    return event.documents if isinstance(event, CardTriaged) else getattr(event, "persona", ())


def _holding(storage: Storage, query: str, within: range) -> list[int]:
    """The index knows only words, so an address or a Message-ID is then looked for whole."""
    positions = search.events_holding(storage.db, query, within)
    if "@" not in query:
        return positions
    whole = query.strip().strip("<>").lower().encode()
    records = map(storage.mapper.from_link, EVENTS.among(storage.db, positions))
    return sorted(record.position for record in records if whole in msgspec.json.encode(record.event).lower())


def _first_at(storage: Storage, moment: Moment) -> int:
    """Time runs with position, so it is a binary search. An erased event takes the time of the next that has one."""

    def time_at(position: int) -> Moment:
        found = EVENTS.select(
            storage.db, "WHERE notification_id >= ? AND length(salt) > 0 ORDER BY 1 LIMIT 1", position
        )
        return storage.mapper.from_link(found[0]).at if found else moment

    return 1 + bisect_left(range(1, storage.db.head().position + 1), moment, key=time_at)

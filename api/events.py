"""The live feed: server-sent events that say what changed, never what it holds."""

from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from litestar import get
from litestar.response import Stream

from api.fields import OptionalIdInQuery
from api.request import ApiRequest, header
from api.services import Services
from domain.access import Right
from domain.errors import Invalid, Refusal
from domain.events import Blank, Record
from domain.visibility import sight_of
from handlers.accounts.identity import Identity
from store.database import Database

KEEP_ALIVE_SECONDS = 15

_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # the second keeps nginx from holding events back


@get("/api/events", right=Right.SIGNED_IN, media_type="text/event-stream")
async def events(request: ApiRequest, stream: OptionalIdInQuery = "") -> Stream:
    """What the caller may see: one stream from its start, or every stream from now. Resumes after `Last-Event-ID`."""
    last_seen = header(request.scope, b"last-event-id")
    if last_seen and not (last_seen.isascii() and last_seen.isdigit() and len(last_seen) < 18):
        raise Invalid("invalid_request", problem="Last-Event-ID must be a position")
    services = request.services
    after = int(last_seen) if last_seen else 0 if stream else (await services.log.read(Database.head)).position
    return Stream(
        _feed(services, request.user, after, stream or None), media_type="text/event-stream", headers=_HEADERS
    )


async def _feed(services: Services, identity: Identity, after: int, stream: str | None) -> AsyncIterator[bytes]:
    """Ends when the caller's token is revoked or the database is away. The client then reconnects, and is told why."""
    caller = identity.caller
    with services.tails.follow(after, stream, nudged_by=caller.actor) as tail, suppress(Refusal):
        yield b"retry: 1000\n\n"
        while not tail.is_closed:
            records = await tail.next(KEEP_ALIVE_SECONDS)
            if not records or any(r.stream == caller.actor or sight_of(caller, r.stream, r.owner) for r in records):
                caller = await services.identities.recheck(identity)
                seen = [r for r in records if sight_of(caller, r.stream, r.owner) and not isinstance(r.event, Blank)]
                yield b"".join(map(_message, seen)) or b": still here\n\n"


def _message(record: Record) -> bytes:
    data = msgspec.json.encode({"position": record.position, "stream": record.stream, "type": record.event.topic()})
    return b"id: %d\ndata: %s\n\n" % (record.position, data)


ROUTES = [events]

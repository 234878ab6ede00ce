"""Routes for auditors."""

from functools import partial
from typing import Annotated, Any

from litestar import MediaType, Response, get
from litestar.params import FromPath, QueryParameter
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from api.fields import MAX_PAGE, Limit, Offset, OptionalIdInQuery, page_of
from api.request import ApiRequest
from domain.access import Right
from domain.errors import Invalid
from domain.moments import Moment, read_moment
from handlers.metrics import take_readings
from projections import audit
from projections.audit import AuditedEvent, Wanted

Position = Annotated[int, QueryParameter(ge=0, le=2**53)]


@get("/api/audit/events", right=Right.AUDIT)
async def audit_events(
    request: ApiRequest,
    after: Position = 0,
    stream: OptionalIdInQuery = "",
    correlation_id: OptionalIdInQuery = "",
    user_id: OptionalIdInQuery = "",
    topic: Annotated[str, QueryParameter(name="type", max_length=128)] = "",
    since: OptionalIdInQuery = "",
    until: OptionalIdInQuery = "",
    q: Annotated[str, QueryParameter(max_length=1000)] = "",
    limit: Limit = MAX_PAGE,
    offset: Offset = 0,
) -> Response[list[AuditedEvent]]:
    """Events that match every filter given, oldest first."""
    log, times = request.services.log, {"since": _moment(since), "until": _moment(until)}
    wanted = Wanted(
        after=after, stream=stream, correlation_id=correlation_id, user_id=user_id, type=topic, q=q, **times
    )
    if q:
        await log.catch_views_up()
    positions, total = await log.consult(partial(audit.find, wanted=wanted, limit=limit, offset=offset))
    return page_of(await log.consult(partial(audit.audited, caller=request.caller, positions=positions)), total)


@get("/api/audit/streams/{stream:str}/state", right=Right.AUDIT)
async def stream_state(
    request: ApiRequest,
    stream: FromPath[str],
    version: Annotated[int | None, QueryParameter(ge=1, le=2**53)] = None,
    at: OptionalIdInQuery = "",
) -> Any:
    """A stream's state: now, at a version, or at a moment."""
    if version and at:
        raise Invalid("invalid_request", problem="give version or at, not both")
    query = partial(audit.state_of, caller=request.caller, stream=stream, version=version, at=_moment(at))
    return await request.services.log.consult(query)


@get("/api/audit/trace/{stream:str}", right=Right.AUDIT)
async def trace(
    request: ApiRequest, stream: FromPath[str], limit: Limit = MAX_PAGE, offset: Offset = 0
) -> Response[list[AuditedEvent]]:
    """Every event in the same chain of causes as a task, card or conversation."""
    log = request.services.log
    positions = await log.consult(partial(audit.trace, stream=stream))
    page = positions[offset : offset + limit]
    return page_of(await log.consult(partial(audit.audited, caller=request.caller, positions=page)), len(positions))


@get("/metrics", right=Right.AUDIT, media_type=MediaType.TEXT)
async def metrics(request: ApiRequest) -> Response[bytes]:
    """This server's figures, for Prometheus."""
    await take_readings(request.services.log)
    return Response(generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


def _moment(text: str) -> Moment:
    try:
        return read_moment(text) if text else ""
    except ValueError as error:
        raise Invalid("invalid_request", problem=error) from None


ROUTES = [audit_events, stream_state, trace, metrics]

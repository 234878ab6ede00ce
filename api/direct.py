"""How a route that takes a JSON body is called.

Litestar's general machinery for arguments and replies costs more than the command itself. It still routes to these
handlers, describes them and catches their errors; this only decodes the body, calls the handler and sends the reply.
"""

from typing import Any, get_type_hints

import msgspec
from litestar import Response
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from api.guard import guard
from api.request import ApiRequest, send_json


def direct(route: HTTPRouteHandler) -> HTTPRouteHandler:
    """The handler takes `request`, `data` and any text in its path, and gives a struct or what `commit` gave."""
    hints = get_type_hints(route.fn)
    if "data" not in hints:
        return route
    handler, decoder = route.fn, msgspec.json.Decoder(hints["data"])

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        request = ApiRequest(scope, receive, send)
        await guard(request, route)
        reply: Any = await handler(request=request, data=await request.decoded(decoder), **scope["path_params"])
        await send_json(send, 200, reply.content if isinstance(reply, Response) else msgspec.json.encode(reply))

    def in_place_of(app: ASGIApp) -> ASGIApp:
        return serve

    route.middleware = [in_place_of]
    return route

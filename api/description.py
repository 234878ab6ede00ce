"""What the OpenAPI description says of every route alike: its errors, and whether it needs a token."""

from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec

from api.errors import Error
from api.guard import PUBLIC

_ERRORS = {
    400: "The request is not valid",
    401: "No valid token",
    403: "The caller may not do this",
    404: "There is no such thing",
    409: "It conflicts with what has happened",
    413: "It is too large",
    429: "Too many; see Retry-After",
    503: "Try again; see Retry-After",
}


def describe(route: HTTPRouteHandler) -> HTTPRouteHandler:
    route.responses = {
        status: ResponseSpec(Error, description=meaning, generate_examples=False) for status, meaning in _ERRORS.items()
    }
    route.security = [] if route.opt["right"] == PUBLIC else [{"token": []}]
    return route

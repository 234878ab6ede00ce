"""The OpenAPI description, and what it says of every route alike: its errors, and whether it needs a token."""

from typing import Any

from litestar import Router
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from api.errors import Error
from api.guard import PUBLIC
from domain.errors import NotFound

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


def openapi_config(version: str) -> OpenAPIConfig:
    router = Router(
        "/schema", route_handlers=[], include_in_schema=False, opt={"right": PUBLIC}, guards=[_only_the_description]
    )
    return OpenAPIConfig(
        title="ibbot",
        version=version,
        use_handler_docstrings=True,
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        openapi_router=router,
        render_plugins=[JsonRenderPlugin()],
    )


def describe(route: HTTPRouteHandler) -> HTTPRouteHandler:
    if "right" not in route.opt:
        raise TypeError(f"{min(route.paths)} must name the right that it needs, or say right=PUBLIC")
    route.responses = {
        status: ResponseSpec(Error, description=meaning, generate_examples=False) for status, meaning in _ERRORS.items()
    }
    route.security = [] if route.opt["right"] == PUBLIC else [{"token": []}]
    return route


async def _only_the_description(connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
    """Litestar would answer any other address under /schema with a page of its own, not with our error."""
    if connection.scope["path_params"]:
        raise NotFound("not_found")

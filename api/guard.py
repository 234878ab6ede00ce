"""The one gate before every route. A route names the right that it needs, or says that it is public."""

import re
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from api.request import header, services_of
from domain.access import LOCAL_CLIENT, Right
from domain.errors import Invalid, Unauthenticated
from domain.hosts import is_loopback
from handlers.accounts.identity import Identity

PUBLIC = "public"

_LOCAL_RIGHTS = (Right.TASKS, Right.STATUS, Right.BOARD)
_LEFT_BLANK = re.compile(rb"(?:^|&)\w+=(?=&|$)")
_COMMANDS = ("POST", "PUT", "PATCH", "DELETE")
_FORWARDING = (
    b"forwarded",
    b"x-forwarded-",
    b"x-real-ip",
    b"x-client-ip",
    b"via",
    b"cf-connecting-ip",
    b"true-client-ip",
)


async def guard(connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
    scope: Any = connection.scope
    _check_address(scope["raw_path"] + scope["query_string"])
    if scope["query_string"]:
        scope["query_string"] = _LEFT_BLANK.sub(b"", scope["query_string"])  # as a form sends what was left out
    if scope.get("method") == "OPTIONS" or (right := route.opt["right"]) == PUBLIC:
        return
    services = services_of(scope)
    authorization = header(scope, b"authorization")
    if scope["type"] == "websocket" and (token := connection.query_params.get("token")):
        authorization = f"Bearer {token}"  # a browser's socket can set no header
    if authorization is None and services.options.trust_local and right in _LOCAL_RIGHTS and _is_local(scope):
        scope["user"] = Identity(None, LOCAL_CLIENT)
        return
    scheme, _, token = (authorization or "").partition(" ")
    if scheme.lower() != "bearer" or not (token := token.strip()):
        raise Unauthenticated("missing_token")
    # A command is checked again under the write lock, so it need not wait for a read as well.
    identity = services.identities.last_seen(token) if scope.get("method") in _COMMANDS else None
    if identity is None or not identity.caller.may(right):
        identity = await services.identities.current(token)
        identity.caller.require(right)
    scope["user"] = identity


def _is_local(scope: Any) -> bool:
    """A program on this machine: not a proxy passing on a stranger, nor a web page in the owner's browser."""
    host, origin = header(scope, b"host") or "", header(scope, b"origin")
    try:
        named = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return (
        is_loopback(scope["client"][0])
        and is_loopback(named)
        and origin in (None, f"http://{host}")
        and header(scope, b"sec-fetch-site") in (None, "none", "same-origin")
        and not any(name.startswith(_FORWARDING) for name, _ in scope["headers"])
    )


def _check_address(raw: bytes) -> None:
    if b"%" in raw:
        try:
            if "\x00" not in unquote_to_bytes(raw).decode():
                return
        except UnicodeDecodeError:
            pass
        raise Invalid("invalid_text")

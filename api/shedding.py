"""Turning requests away before any work is spent on them, so that a server with too much to do still answers."""

from functools import cache
from typing import Any

import msgspec
from litestar.types import ASGIApp, Receive, Send

from api.errors import Error
from api.request import header, language_of_request, send_json
from domain.messages import say
from domain.text import Language
from store.log import Log

_ALWAYS_ANSWERED = ("/health/", "/metrics")


def shedding(app: ASGIApp, log: Log) -> ASGIApp:
    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        if log.is_overloaded() and _may_be_shed(scope):
            await send_json(send, 503, _refusal(language_of_request(scope)), (b"retry-after", b"1"))
        else:
            await app(scope, receive, send)

    return serve


def _may_be_shed(scope: Any) -> bool:
    """A page on another origin could not read this answer, so its commands are left for the log to refuse."""
    is_spared = scope["type"] != "http" or scope["path"].startswith(_ALWAYS_ANSWERED) or header(scope, b"origin")
    return not is_spared


@cache
def _refusal(language: Language) -> bytes:
    return msgspec.json.encode(Error(False, say("overloaded", language), "overloaded"))

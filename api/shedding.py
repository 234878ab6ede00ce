"""Turning requests away before any work is spent on them, so that a server with too much to do still answers.

Reads and commands are bounded apart, so that a flood of one kind does not shut out the other.
"""

from functools import cache
from typing import Any

import msgspec
from litestar.config.cors import CORSConfig
from litestar.types import ASGIApp, Message, Receive, Send

from api.errors import Error
from api.request import header, language_of_request, send_json
from domain.messages import say
from domain.text import Language
from store.bound import Bound
from store.log import Log

_ALWAYS_ANSWERED = ("/health/", "/metrics")


class Shedding:
    def __init__(self, app: ASGIApp, log: Log, cors: CORSConfig) -> None:
        self._app = app
        self._log = log
        self._cors = cors
        self._reads: set[int] = set()  # those whose answer has yet to begin, so an open feed is not one
        self._read_bound = Bound()

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "OPTIONS" or scope["path"].startswith(_ALWAYS_ANSWERED):
            await self._app(scope, receive, send)
        elif scope["method"] in ("GET", "HEAD"):
            await self._read(scope, receive, send)
        elif self._log.is_overloaded():
            await self._refuse(scope, send)
        else:
            await self._app(scope, receive, send)

    async def _read(self, scope: Any, receive: Receive, send: Send) -> None:
        if self._read_bound.refuses(len(self._reads)):
            await self._refuse(scope, send)
            return

        async def answer(message: Message) -> None:
            self._reads.discard(id(scope))
            await send(message)

        self._reads.add(id(scope))
        try:
            await self._app(scope, receive, answer)
        finally:
            self._reads.discard(id(scope))

    async def _refuse(self, scope: Any, send: Send) -> None:
        headers = {"retry-after": "1"}
        if (origin := header(scope, b"origin")) and self._cors.is_origin_allowed(origin):
            headers |= {"access-control-allow-origin": origin, "access-control-expose-headers": "Retry-After"}
        encoded = ((name.encode(), value.encode("latin-1")) for name, value in headers.items())
        await send_json(send, 503, _refusal(language_of_request(scope)), *encoded)


@cache
def _refusal(language: Language) -> bytes:
    return msgspec.json.encode(Error(False, say("overloaded", language), "overloaded"))

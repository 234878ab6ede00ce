"""A request, as our routes see it."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from litestar import MediaType, Request, Response
from litestar.datastructures import URL

from api.services import Services
from domain.access import Caller
from domain.errors import Invalid
from domain.messages import say
from domain.text import MAX_ID, Language
from handlers.accounts.identity import Identity
from handlers.causes import new_action
from handlers.receipts import once
from store.transaction import Transaction

T = TypeVar("T")

_BOM = b"\xef\xbb\xbf"
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])|\\.", re.IGNORECASE)  # its group: a lone surrogate
_LANGUAGE = re.compile(r"\b(zh|en)\b[\w-]*\s*(?:;\s*q=([01](?:\.\d+)?))?", re.IGNORECASE)


class ApiRequest(Request[Identity, Any, Any]):
    __slots__ = ()

    @property
    def services(self) -> Services:
        return services_of(self.scope)

    @property
    def caller(self) -> Caller:
        return self.user.caller

    @property
    def language(self) -> Language:
        return language_of_request(self.scope)

    @property
    def url(self) -> URL:
        """Without the Host header: links come from the settings, and Litestar fails on a host with a bad port."""
        return URL.from_components(path=self.scope["path"], query=self.scope["query_string"].decode())

    def say(self, code: str) -> str:
        return say(code, self.language)

    async def json(self) -> Any:
        body = (await self.body()).removeprefix(_BOM)
        if b"\\u0000" in body and _NUL.search(body):
            raise Invalid("invalid_text")
        try:
            return msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if any(_ESCAPE.findall(body)):
                raise Invalid("invalid_text") from None  # the decoder would call the body truncated
            raise Invalid("invalid_json", problem=error) from None

    async def commit(self, command: Callable[[Transaction, Caller], T]) -> Response[T]:
        """Answers with what the command returns, once it is durable; or with the first answer to the same key."""
        identity, right = self.user, self.route_handler.opt["right"]
        key = header(self.scope, b"idempotency-key")
        if key and len(key) > MAX_ID:
            raise Invalid("invalid_request", problem=f"Idempotency-Key is longer than {MAX_ID}")
        asked = await self._as_asked() if key else b""

        def decide(tx: Transaction) -> Any:
            caller = identity.confirmed(tx)
            caller.require(right)
            if key:
                return once(tx, key, asked, lambda: msgspec.json.encode(command(tx, caller)))
            return msgspec.json.encode(command(tx, caller))

        return Response(
            await self.services.log.run(decide, new_action(identity.caller.actor)), media_type=MediaType.JSON
        )

    async def _as_asked(self) -> bytes:
        body = await self.json() if await self.body() else None
        return msgspec.json.encode([self.method, self.scope["path"], body], order="sorted")


def services_of(scope: Any) -> Services:
    services: Services = scope["litestar_app"].state["services"]
    return services


def header(scope: Any, name: bytes) -> str | None:
    """Far cheaper than Litestar's parsed headers, which a busy route would feel."""
    for key, value in scope["headers"]:
        if key == name:
            return str(value.decode("latin-1"))
    return None


def language_of_request(scope: Any) -> Language:
    offers = _LANGUAGE.findall(header(scope, b"accept-language") or "")
    best = max(offers, key=lambda offer: float(offer[1] or 1), default=("zh", ""))
    return "en" if best[0].lower() == "en" and float(best[1] or 1) else "zh"

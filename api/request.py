"""A request, as our routes see it."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from litestar import MediaType, Request, Response
from litestar.datastructures import URL
from litestar.handlers import BaseRouteHandler
from litestar.types import Empty, Send

from api.services import Services
from domain.access import Caller
from domain.errors import Invalid, TooLarge
from domain.messages import say
from domain.text import MAX_ID, Language
from handlers.accounts.identity import Identity
from handlers.causes import new_action
from handlers.receipts import once
from store.transaction import Transaction

T = TypeVar("T")

MAX_BODY_BYTES = 1024 * 1024

_ANY = msgspec.json.Decoder()
_LEFT_EMPTY = re.compile(
    r"Object missing required|Missing required|Expected `\w+`, got `null`|Expected `str` matching regex"
)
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

    async def body(self) -> bytes:
        if self._body is Empty:
            body, is_more = b"", True
            while is_more:
                message = await self.receive()
                if message["type"] != "http.request":
                    raise Invalid("invalid_request", problem="the client hung up")
                body, is_more = body + message.get("body", b""), message.get("more_body", False)
                if len(body) > MAX_BODY_BYTES or (
                    is_more and int(header(self.scope, b"content-length") or 0) > MAX_BODY_BYTES
                ):
                    raise TooLarge("body_too_large")
            self._body = body.removeprefix(_BOM)
        return self._body

    async def decoded(self, decoder: msgspec.json.Decoder[T]) -> T:
        """The body as JSON, whatever its content type."""
        body = await self.body() or b"{}"
        if b"\\u0000" in body and _NUL.search(body):
            raise Invalid("invalid_text")
        try:
            return decoder.decode(body)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            raise bad_fields(self.route_handler, {place.removesuffix("`"): problem}) from None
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
        return msgspec.json.encode([self.method, self.scope["path"], await self.decoded(_ANY)], order="sorted")


def bad_fields(route: BaseRouteHandler, problems: dict[str, str]) -> Invalid:
    """A route may name the message for its required fields being left out or empty."""
    is_empty = any(_LEFT_EMPTY.match(problem) for field, problem in problems.items() if "[" not in field)
    if is_empty and (code := route.opt.get("if_empty")):
        return Invalid(code)
    told = (f"{field}: {problem}" if field else problem for field, problem in problems.items())
    return Invalid("invalid_request", problem="; ".join(told))


def services_of(scope: Any) -> Services:
    services: Services = scope["litestar_app"].state["services"]
    return services


def header(scope: Any, name: bytes) -> str | None:
    """Far cheaper than Litestar's parsed headers, which a busy route would feel."""
    for key, value in scope["headers"]:
        if key == name:
            return str(value.decode("latin-1"))
    return None


async def send_json(send: Send, status: int, body: bytes, *more_headers: tuple[bytes, bytes]) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *more_headers]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})


def language_of_request(scope: Any) -> Language:
    return _preferred(header(scope, b"accept-language") or "")


@lru_cache(256)
def _preferred(accepted: str) -> Language:
    offers = _LANGUAGE.findall(accepted)
    best = max(offers, key=lambda offer: float(offer[1] or 1), default=("zh", ""))
    return "en" if best[0].lower() == "en" and float(best[1] or 1) else "zh"

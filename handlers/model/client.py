"""Any OpenAI-compatible endpoint, through the `openai` package. It is slow to import, so import this only to use it."""

import logging
import math
import time
from collections.abc import Sequence
from typing import Any

import aiohttp
import anyio
import httpx2
import msgspec
import openai

from domain.messages import Duration
from handlers.model.answers import Answer, Message, ModelFailure
from handlers.model.setbacks import Setback, error_reply, unreachable
from handlers.model.wire import read_answer

logger = logging.getLogger(__name__)

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10
SCHEMA_REST_SECONDS = 600  # after a failure that may or may not have been the schema's doing
MOST_BYTES_IN_A_TOKEN = 6  # on average, in any language

Request = dict[str, Any]


class _Client(openai.AsyncOpenAI):
    def platform_headers(self) -> dict[str, str]:
        return {}  # they describe this machine to the provider, and building them costs time on every call


class OpenAIModel:
    def __init__(self, name: str, base_url: str | None, api_key: str | None, timeout: float) -> None:
        self.name = name
        self._api_key = api_key
        self._timeout = timeout
        self._no_schemas_until = -math.inf
        self._demanded_fields: Request = {}
        never_by_proxy = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
        self._client = _Client(
            base_url=base_url or OPENAI_URL,
            api_key=api_key or "none",  # local servers want no key, and the package refuses an empty one
            max_retries=0,  # it goes by the status alone, which tells neither a spent quota nor an error in a 200
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # its own is for each read, not for the answer
            http_client=openai.DefaultAioHttpClient(mounts=never_by_proxy),
        )
        self._url = str(self._client.base_url.copy_with(path=f"{self._client.base_url.path}chat/completions"))

    async def close(self) -> None:
        await self._client.close()

    async def answer(
        self,
        purpose: str,
        messages: Sequence[Message],
        *,
        tools: Sequence[dict[str, Any]] = (),
        schema: dict[str, Any] | None = None,
    ) -> Answer:
        request: Request = {"model": self.name, "messages": messages}
        if tools:
            request["tools"] = tools
        try:
            with anyio.fail_after(self._timeout):
                if schema and time.monotonic() >= self._no_schemas_until:
                    return await self._ask_with_schema(purpose, request, schema)
                return await self._ask_patiently(purpose, request)
        except TimeoutError:
            raise ModelFailure("model_timed_out", limit=Duration(self._timeout)) from None
        except Setback as setback:
            raise setback.failure from None

    async def _ask_with_schema(self, purpose: str, request: Request, schema: dict[str, Any]) -> Answer:
        """Providers refuse `response_format` in many words, so the test is whether the request works without it."""
        wanted = {"type": "json_schema", "json_schema": {"name": purpose, "schema": schema}}
        try:
            return await self._ask_patiently(purpose, request | {"response_format": wanted})
        except Setback as setback:
            is_certain = setback.blames_the_schema
            if not is_certain and (not setback.may_be_the_request or setback.retry_after):
                raise
            has_waited = setback.retries > 0 and not is_certain
        answer = await (self._ask_once if has_waited else self._ask_patiently)(purpose, request)
        rest = math.inf if is_certain else SCHEMA_REST_SECONDS
        self._no_schemas_until = max(self._no_schemas_until, time.monotonic() + rest)
        return answer

    async def _ask_patiently(self, purpose: str, request: Request) -> Answer:
        retries_made = 0
        while True:
            sent = request.keys() | self._demanded_fields.keys()
            try:
                return await self._ask_once(purpose, request)
            except Setback as setback:
                if setback.demanded_fields.keys() - sent:
                    self._demanded_fields |= setback.demanded_fields
                    continue
                pause = setback.pause(retries_made)
                is_too_late = anyio.current_time() + pause >= anyio.current_effective_deadline()
                is_futile = "response_format" in request and setback.blames_the_schema
                if retries_made >= setback.retries or is_too_late or is_futile:
                    raise
            await anyio.sleep(pause)
            retries_made += 1

    async def _ask_once(self, purpose: str, request: Request) -> Answer:
        content, started = msgspec.json.encode(request | self._demanded_fields), time.monotonic()
        response = await self._post(purpose, content)
        body = self._without_key(response.content)
        try:
            answer = read_answer(body, purpose, self.name, round((time.monotonic() - started) * 1000))
        except ModelFailure as failure:
            if failure.calls:
                raise  # the model did answer: it refused
            setback = error_reply(response.status_code, response.headers, body, self._api_key)
            raise setback or Setback(failure, may_be_the_request=True) from None
        if b'"fp_ollama"' in body:
            _warn_if_cut_short(len(content), answer.calls[0].prompt_tokens)
        return answer

    async def _post(self, purpose: str, content: bytes) -> httpx2.Response:
        # Not `chat.completions.create`, which costs twice the CPU and checks nothing of the reply.
        headers = {"Content-Type": "application/json", "X-Ibbot-Purpose": purpose}
        try:
            return await self._client.post(
                self._url, cast_to=httpx2.Response, content=content, options={"headers": headers}
            )
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, aiohttp.ClientError):  # the package lets a reply that is not HTTP through
            raise unreachable() from None

    def _without_key(self, body: bytes) -> bytes:
        """Some gateways quote the key back, and what they say is kept in the log. A short one may be any word."""
        return body.replace(self._api_key.encode(), b"***") if self._api_key and len(self._api_key) >= 12 else body


def _warn_if_cut_short(bytes_sent: int, tokens_read: int) -> None:
    """Ollama drops what does not fit its context, and only the count of tokens shows it."""
    if 0 < tokens_read < bytes_sent / MOST_BYTES_IN_A_TOKEN:
        advice = "Ollama read only %d tokens of a prompt of %d bytes. Raise OLLAMA_CONTEXT_LENGTH"
        logger.warning(advice, tokens_read, bytes_sent)

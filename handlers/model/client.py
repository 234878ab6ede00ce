"""Any OpenAI-compatible endpoint, through the `openai` package. It is slow to import, so import this only to use it."""

import time
from collections.abc import Sequence
from typing import Any

import anyio
import httpx2
import msgspec
import openai

from domain.messages import Duration
from domain.text import clipped, one_line, storable
from handlers.model.answers import Answer, Message, ModelFailure
from handlers.model.wire import read_answer

RETRIES = 3  # the package backs off on 408, 409, 429, 5xx and failed connections, and obeys Retry-After
CONNECT_SECONDS = 10


class OpenAIModel:
    def __init__(self, name: str, base_url: str | None, api_key: str | None, timeout: float) -> None:
        self.name = name
        self._api_key = api_key
        self._timeout = timeout
        self._takes_schemas = True
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=api_key or "none",  # local servers want no key, and the package refuses an empty one
            max_retries=RETRIES,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # its own timeout would only start the call again
            http_client=openai.DefaultAioHttpClient(),
        )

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
        request: dict[str, Any] = {"model": self.name, "messages": messages}
        if tools:
            request["tools"] = tools
        started = time.monotonic()
        try:
            with anyio.fail_after(self._timeout):
                body = await (
                    self._post_with_schema(purpose, request, schema) if schema else self._post(purpose, request)
                )
        except TimeoutError:
            raise ModelFailure("model_timed_out", limit=Duration(self._timeout)) from None
        except openai.APIStatusError as error:
            raise ModelFailure("model_error", status=error.status_code, reason=self._reason(error)) from None
        except openai.APIConnectionError:
            raise ModelFailure("model_unreachable") from None
        return read_answer(self._without_key(body), purpose, self.name, round((time.monotonic() - started) * 1000))

    async def _post_with_schema(self, purpose: str, request: dict[str, Any], schema: dict[str, Any]) -> bytes:
        """Providers refuse `response_format` in many words, so the test is whether the request works without it."""
        if self._takes_schemas:
            wanted = {"type": "json_schema", "json_schema": {"name": purpose, "schema": schema}}
            try:
                return await self._post(purpose, request | {"response_format": wanted})
            except openai.APIStatusError as error:
                if error.status_code not in (400, 404, 415, 422, 501) and "response_format" not in error.message:
                    raise
        body = await self._post(purpose, request)
        self._takes_schemas = False
        return body

    async def _post(self, purpose: str, request: dict[str, Any]) -> bytes:
        # Not `chat.completions.create`, which costs twice the CPU and checks nothing of the reply.
        headers = {"Content-Type": "application/json", "X-Ibbot-Purpose": purpose}
        content = msgspec.json.encode(request)
        return await self._client.post(
            "/chat/completions", cast_to=bytes, content=content, options={"headers": headers}
        )

    def _reason(self, error: openai.APIStatusError) -> str:
        told = error.body.get("message") if isinstance(error.body, dict) else error.body
        text = storable(one_line(str(told or error.message)))
        return clipped(self._without_key(text.encode()).decode(), 300)

    def _without_key(self, body: bytes) -> bytes:
        """Some gateways quote the key back, and what they say is kept in the log. A short key is only a placeholder."""
        return body.replace(self._api_key.encode(), b"***") if self._api_key and len(self._api_key) >= 12 else body

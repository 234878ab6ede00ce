"""A request that brought no answer: what the provider said, and whether asking again can help."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from domain.text import clipped, one_line, storable
from handlers.model.answers import ModelFailure
from handlers.model.wire import storable_json

FIRST_PAUSE_SECONDS = 0.5
RETRIES = 3
RATE_LIMIT_RETRIES = 7  # the pauses add up to a minute, over which most limits are counted

_ABOUT_SCHEMAS = re.compile(r"response.?format|json.?(?:schema|mode)|structured.output|grammar", re.IGNORECASE)

# Some models refuse their own defaults, and say which field to send.
_DEMANDS: dict[str, dict[str, Any]] = {
    "enable_thinking must be set to false": {"enable_thinking": False},  # the open Qwen3 models on DashScope
    "set reasoning_effort to 'none'": {"reasoning_effort": "none"},  # OpenAI's later models, when given tools
}


class Setback(Exception):
    def __init__(
        self, failure: ModelFailure, *, retries: int = 0, retry_after: float = 0, may_be_the_request: bool = False
    ) -> None:
        self.failure = failure  # what to tell, if nothing helps
        self.retries = retries
        self.retry_after = retry_after
        self.may_be_the_request = may_be_the_request  # rather than the network or the account

    @property
    def blames_the_schema(self) -> bool:
        return _ABOUT_SCHEMAS.search(str(self.failure)) is not None

    @property
    def demanded_fields(self) -> dict[str, Any]:
        return next((fields for words, fields in _DEMANDS.items() if words in str(self.failure)), {})

    def pause(self, retries_made: int) -> float:
        """A little random, so that the runs that failed together do not come back together."""
        return (self.retry_after or FIRST_PAUSE_SECONDS * 2.0**retries_made) * random.uniform(1, 1.25)


def unreachable() -> Setback:
    return Setback(ModelFailure("model_unreachable"), retries=RETRIES)


def error_reply(status: int, headers: Mapping[str, str], body: bytes, api_key: str | None) -> Setback | None:
    """None for a 200 that holds no error. A provider that sends its status early can only put the error in the body."""
    text = body.decode(errors="replace")
    reply = _object(text)
    error = reply["error"] if isinstance(reply.get("error"), dict) else reply
    told = next(filter(None, map(error.get, ("message", "msg", "detail", "error"))), None)
    meant = status
    if status < 300:
        if text.strip() and not told and not reply.get("error"):
            return None
        meant = error["code"] if error.get("code") in range(400, 600) else 500
    reason = _fit_to_tell(str(told or text), api_key) or "(empty)"
    return Setback(
        ModelFailure("model_error", status=status, reason=reason),
        retries=0 if _is_out_of_credit(reply, error) else _retries_for(meant),
        retry_after=_retry_after(headers.get("retry-after", "")),
        may_be_the_request=meant not in (401, 402, 429),
    )


def _object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(reply := storable_json(text), dict):
            return reply
    return {}


def _retries_for(status: int) -> int:
    if status == 429:
        return RATE_LIMIT_RETRIES
    return RETRIES if status in (408, 409) or status >= 500 else 0


def _is_out_of_credit(reply: dict[str, Any], error: dict[str, Any]) -> bool:
    """DashScope, whose errors have a `request_id`, uses OpenAI's code for a limit that passes within the minute."""
    return "insufficient_quota" in (error.get("type"), error.get("code")) and "request_id" not in reply


def _retry_after(header: str) -> float:
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def _fit_to_tell(reason: str, api_key: str | None) -> str:
    if api_key:
        reason = re.sub(rf"(?<![A-Za-z0-9]){re.escape(api_key)}(?![A-Za-z0-9])", "***", reason)
    return storable(clipped(one_line(reason), 300))

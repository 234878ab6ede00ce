"""One shape for every error."""

import logging
import re
from typing import Any, Literal

from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from msgspec import Struct

from api.request import language_of_request
from domain import errors
from domain.errors import Refusal
from domain.text import clipped

logger = logging.getLogger(__name__)

_STATUSES: dict[type[Refusal], int] = {
    errors.Invalid: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.TooMany: 429,
    errors.Unavailable: 503,
    errors.OutcomeUnknown: 503,
}
_CODES = {404: "not_found", 405: "method_not_allowed", 413: "body_too_large"}
_NO_BODY = "'data'"  # all that Litestar says of an empty body
_LEFT_EMPTY = re.compile(
    rf"{_NO_BODY}|Object missing required|Missing required|Expected `\w+`, got `null`|Expected `str` matching regex"
)


class Error(Struct):
    ret: Literal[False]
    msg: str
    code: str


def error_response(request: Request[Any, Any, Any], error: Exception) -> Response[Error]:
    headers: dict[str, str] = {}
    if isinstance(error, Refusal):
        refusal, status = error, _STATUSES.get(type(error), 500)
    elif isinstance(error, ValidationException):
        refusal, status = _invalid(request, error), 400
    elif isinstance(error, HTTPException) and error.status_code < 500:
        refusal, status = (
            Refusal(_CODES.get(error.status_code, "invalid_request"), problem=error.detail),
            error.status_code,
        )
        headers |= error.headers or {}
    elif isinstance(error, HTTPException) and "client disconnected" in error.detail:
        refusal, status = Refusal("invalid_request", problem=error.detail), 400  # not our fault, so not logged
    else:
        logger.error("%s went wrong", request.scope.get("path_template"), exc_info=error)
        refusal, status = Refusal("internal_error", reason=type(error).__name__), 500
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if status in (429, 503):
        headers["Retry-After"] = str(refusal.details.get("retry_after", 1))
    body = Error(False, clipped(refusal.message(language_of_request(request.scope)), 1000), refusal.code)
    return Response(body, status_code=status, headers=headers)


def _invalid(request: Request[Any, Any, Any], error: ValidationException) -> Refusal:
    """A route names the message for its required fields being left out or empty."""
    found = error.extra if isinstance(error.extra, list) else [{"message": error.detail.partition(" for path")[0]}]
    problems = [(item.get("key", "data"), item["message"]) for item in found]
    is_empty = any(_LEFT_EMPTY.match(message) for key, message in problems if "[" not in key)
    if is_empty and (code := request.route_handler.opt.get("if_empty")):
        return Refusal(code)
    return Refusal("invalid_request", problem="; ".join(_in_words(key, message) for key, message in problems))


def _in_words(key: str, message: str) -> str:
    if message == _NO_BODY:
        return "Expected a JSON body"
    return message if key == "data" else f"{key}: {message}"

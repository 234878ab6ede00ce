"""One shape for every error."""

import logging
from typing import Any, Literal

from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from msgspec import Struct

from api.request import bad_fields, language_of_request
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
_CODES = {404: "not_found", 405: "method_not_allowed"}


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
    found = error.extra if isinstance(error.extra, list) else [{"message": error.detail.partition(" for path")[0]}]
    return bad_fields(request.route_handler, {item.get("key", ""): item["message"] for item in found})

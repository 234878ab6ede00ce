"""The types that requests and replies share."""

from typing import Annotated, Generic, Literal, TypeVar

from litestar import Response
from litestar.params import QueryParameter
from msgspec import Meta, Struct

from domain.text import MAX_ID, MAX_TEXT

T = TypeVar("T")

MAX_PAGE = 500

Id = Annotated[str, Meta(max_length=MAX_ID, pattern=r"\S")]
Text = Annotated[str, Meta(max_length=MAX_TEXT, pattern=r"\S")]
OptionalId = Annotated[str, Meta(max_length=MAX_ID)] | None

IdInQuery = Annotated[str, QueryParameter(max_length=MAX_ID, pattern=r"\S")]
OptionalIdInQuery = Annotated[str, QueryParameter(max_length=MAX_ID)]  # empty when left out
Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, QueryParameter(ge=0, le=2**31)]


class Found(Struct, Generic[T], kw_only=True):
    ret: Literal[True] = True
    data: T


class Done(Struct, Generic[T], kw_only=True):
    ret: Literal[True] = True
    msg: str
    data: T


def page_of(rows: list[T], total: int) -> Response[list[T]]:
    return Response(rows, headers={"X-Total-Count": str(total)})

"""Routes for the book itself: the narrator's download, and the family's link."""

from typing import Literal
from urllib.parse import quote

import anyio
from litestar import Response, delete, get, post
from litestar.params import FromPath, FromQuery

from api.guard import PUBLIC
from api.request import ApiRequest
from domain.access import Caller, Right
from domain.errors import NotFound
from domain.memoir import link_key, memoir_key
from domain.text import one_line
from handlers.accounts.commands import token_hash
from handlers.memoir import commands
from handlers.memoir.book.binding import blank_manuscript, manuscript
from handlers.memoir.book.formats import FORMATS
from handlers.memoir.book.manuscript import Manuscript
from store import clock
from store.transaction import Transaction

# A route calls this `format`, as its client does, because an error names the parameter and not its alias.
BookFormat = Literal["md", "html", "epub", "docx"]

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}
_presses = anyio.CapacityLimiter(1)  # rendering is all Python, so more at once would only slow the server


@get("/api/book", right=Right.MEMOIR, media_type="*/*")
async def download_book(request: ApiRequest, format: FromQuery[BookFormat] = "md") -> Response[bytes]:  # noqa: A002
    """The caller's book as it stands. The HTML prints as a book."""
    book = await request.services.log.read(manuscript, memoir_key(request.caller.user_id))
    return await _rendered(book or blank_manuscript(request.language, clock.now()), format)


@get("/book/{secret:str}", right=PUBLIC, include_in_schema=False)
async def shared_book(
    request: ApiRequest,
    secret: FromPath[str],
    format: FromQuery[BookFormat] = "html",  # noqa: A002
) -> Response[bytes]:
    book = await request.services.log.read(manuscript, link_key(token_hash(secret)))
    if book is None:
        raise NotFound("not_found")
    return await _rendered(book, format)


@post("/api/book/share", status_code=200, right=Right.MEMOIR)
async def share_book(request: ApiRequest) -> Response[dict[str, str]]:
    """Make a read-only link to the book, which follows it as it grows."""
    base = request.services.options.public_url
    return await request.commit(
        lambda tx, caller: {"url": f"{base}/book/{commands.share(tx, caller, request.language)}"}
    )


@delete("/api/book/share", status_code=200, right=Right.MEMOIR)
async def unshare_book(request: ApiRequest) -> Response[dict[str, bool]]:
    """End every link at once."""

    def command(tx: Transaction, caller: Caller) -> dict[str, bool]:
        commands.unshare(tx, caller)
        return {"revoked": True}

    return await request.commit(command)


async def _rendered(book: Manuscript, kind: str) -> Response[bytes]:
    content = await anyio.to_thread.run_sync(FORMATS[kind].render, book, limiter=_presses)
    name = f"filename=memoir.{kind}; filename*=UTF-8''{quote(one_line(book.title).replace('/', ' '), safe='')}.{kind}"
    disposition = {"Content-Disposition": f"{'inline' if kind == 'html' else 'attachment'}; {name}"}
    return Response(content, media_type=FORMATS[kind].media_type, headers=_HEADERS | disposition)


ROUTES = [download_book, shared_book, share_book, unshare_book]

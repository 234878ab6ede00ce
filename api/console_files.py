"""The console's own files. They hold no data: all of that comes through the public API, with a token."""

from pathlib import Path

from litestar import Response, get
from litestar.params import FromPath

from api.guard import PUBLIC
from domain.errors import NotFound

PAGES = ["/", "/board", "/memoir", "/audit", "/status"]

_FOLDER = Path(__file__).with_name("console")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {f"/{path.relative_to(_FOLDER)}": path.read_bytes() for path in _FOLDER.rglob("*") if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@get(PAGES, right=PUBLIC, include_in_schema=False)
async def console_page() -> Response[bytes]:
    return _served("/index.html")


@get("/console/{name:path}", right=PUBLIC, include_in_schema=False)
async def console_file(name: FromPath[str]) -> Response[bytes]:
    if name not in _FILES:
        raise NotFound("not_found")
    return _served(name)


def _served(name: str) -> Response[bytes]:
    return Response(_FILES[name], media_type=_TYPES[Path(name).suffix], headers=_HEADERS)


ROUTES = [console_page, console_file]

"""A run's files, published to whoever has the link."""

import mimetypes
from hmac import compare_digest

from litestar import HttpMethod, Response, route
from litestar.params import FromPath

from api.guard import PUBLIC
from api.request import ApiRequest
from domain.errors import NotFound
from projections import tasks
from store.database import Database
from store.files import read_files

# A model wrote these pages. The sandbox gives each an origin of its own, away from the console and its token.
_HEADERS = {
    "Content-Security-Policy": "sandbox allow-scripts",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "private, no-cache",
    "Access-Control-Allow-Origin": "*",  # from its own origin, a page needs this to load its modules and data
}
_TYPES = mimetypes.MimeTypes().types_map[1] | {".md": "text/plain", ".webp": "image/webp", ".woff2": "font/woff2"}


@route(
    ["/files/{run_id:str}/{secret:str}", "/files/{run_id:str}/{secret:str}/{name:path}"],
    http_method=[HttpMethod.GET, HttpMethod.HEAD],
    right=PUBLIC,
    include_in_schema=False,
)
async def published_file(
    request: ApiRequest, run_id: FromPath[str], secret: FromPath[str], name: FromPath[str] = ""
) -> Response[bytes]:
    wanted = name.strip("/")
    found, content = await request.services.log.read(_file, run_id, secret, wanted)
    path = request.scope["raw_path"].decode()
    if found != wanted and not path.endswith("/"):  # a folder's page, whose relative links need the slash
        return Response(b"", status_code=307, headers={"Location": f"./{path.rpartition('/')[2]}/"})
    media_type = _TYPES.get(f".{found.rpartition('.')[2].lower()}", "application/octet-stream")
    return Response(content, media_type=media_type, headers=_HEADERS)


def _file(db: Database, run_id: str, secret: str, wanted: str) -> tuple[str, bytes]:
    run = tasks.find_run(db, run_id)
    if run and compare_digest(run.link_secret.encode(), secret.encode()):
        for name in (wanted, f"{wanted}/index.html".lstrip("/")):
            if (file := run.files.get(name)) and (contents := read_files(db, run.id, [file.hash])):
                return name, contents[file.hash]
    raise NotFound("not_found")


ROUTES = [published_file]

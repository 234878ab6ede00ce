"""HTTP requests to the origins that the operator allows, and to no other, however a reply redirects."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from ssl import SSLContext

import anyio
import httpx2

from handlers.outside.errors import OutcomeInDoubt, ToolFailed, ToolRefused

SECONDS = 60
MAX_REDIRECTS = 5
MAX_BODY_BYTES = 4 * 1024 * 1024
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

# These say where a request goes and where it ends, which is not the model's to choose.
_OUR_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade", "accept-encoding"}

_GATEWAY_GAVE_UP = (502, 504)  # the server behind it may have acted
_DECLARED_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)=["']?([\w-]+)""", re.IGNORECASE)


class Web:
    def __init__(self, origins: Iterable[str]) -> None:
        self.origins = list(origins)
        self._allowed = {_origin(httpx2.URL(origin)) for origin in self.origins}

    def request(self, method: str, url: str, headers: Mapping[str, str], body: str | None) -> httpx2.Request:
        """Raises ToolRefused, having sent nothing, unless it is sound and allowed."""
        kept = {name.lower(): value for name, value in headers.items() if name.lower() not in _OUR_HEADERS}
        if not all(text.isascii() and text.isprintable() for header in kept.items() for text in header):
            raise ToolRefused("a header may hold only printable ASCII")
        try:
            request = httpx2.Request(method, url, headers={"user-agent": "ibbot"} | kept, content=body)
        except (httpx2.InvalidURL, ValueError):
            raise ToolRefused("that is not a usable URL") from None
        self._check(request.url)
        return request

    async def send(self, request: httpx2.Request) -> str:
        """The status and the body, for a model to read."""
        is_write, was_sent = request.method not in SAFE_METHODS, False
        taken = ""  # a write that is answered with "see this page" has happened, whatever becomes of that page
        try:
            with anyio.fail_after(SECONDS):
                # A client of its own, so that no cookie passes from one user's run to another's.
                async with httpx2.AsyncClient(verify=self._tls, trust_env=False, timeout=None) as client:
                    for _ in range(MAX_REDIRECTS + 1):
                        response = await client.send(request, stream=True)
                        status, was_sent = response.status_code, True
                        if request.method not in SAFE_METHODS and status in _GATEWAY_GAVE_UP:
                            raise OutcomeInDoubt(f"a gateway answered HTTP {status}")
                        if response.next_request is None:
                            return await _read(response)
                        await response.aclose()
                        if request.method not in SAFE_METHODS and response.next_request.method in SAFE_METHODS:
                            taken = f"The {request.method} arrived and got {status}; do not repeat it. Then: "
                        request = response.next_request
                        self._check(request.url, f"The request was sent, and got {status}. Its redirect to ")
        except ToolFailed as failure:
            raise ToolFailed(f"{taken}{failure}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            reason = str(error) or type(error).__name__
            if is_write and (was_sent or not isinstance(error, httpx2.ConnectError | httpx2.LocalProtocolError)):
                raise OutcomeInDoubt(reason) from None
            raise ToolFailed(reason) from None
        raise ToolFailed(f"{taken}it redirects more than {MAX_REDIRECTS} times")

    @cached_property
    def _tls(self) -> SSLContext:
        return httpx2.create_ssl_context()

    def _check(self, url: httpx2.URL, lead: str = "") -> None:
        if _origin(url) not in self._allowed:
            origin = f"{url.scheme}://{url.netloc.decode()}"
            raise ToolRefused(f"{lead}{origin} is not allowed; IBBOT_HTTP_ALLOW has {', '.join(self.origins)}")


async def _read(response: httpx2.Response) -> str:
    body = bytearray()
    async for chunk in response.aiter_raw():  # we ask for no compression, so what arrives is all that is held
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            break
    await response.aclose()
    text = f"HTTP {response.status_code}\n{_decoded(body, response.charset_encoding)}"
    if len(body) > MAX_BODY_BYTES:
        text += f"\n[This is not its end: only the first {MAX_BODY_BYTES // 2**20} MB were read]"
    if response.is_error:
        raise ToolFailed(text)
    return text


def _decoded(body: bytearray, charset: str | None) -> str:
    """Many Chinese pages name their charset only in the markup, and say GB2312 when they mean its superset."""
    declared = _DECLARED_CHARSET.search(body[:2048])
    name = (charset or (declared[1].decode() if declared else "utf-8")).lower()
    with suppress(LookupError, ValueError):
        return body.decode("gb18030" if name in ("gb2312", "gbk") else name, "replace")
    return body.decode(errors="replace")


def _origin(url: httpx2.URL) -> tuple[str, bytes, int | None]:
    return url.scheme, url.raw_host, url.port  # the port is None when it is the scheme's own

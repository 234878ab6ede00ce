"""The interview's socket, for `ibbot chat`."""

import json
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from domain.text import Language
from scripts.client import RECONNECT_SECONDS, Client
from scripts.problems import Problem

REFRESH_SECONDS = 30 * 60


class Login:
    """A sitting may outlast an access token."""

    def __init__(self, client: Client, tokens: dict[str, str]) -> None:
        self._client, self._tokens, self._since = client, tokens, time.time()

    def token(self) -> str:
        if (refresh := self._tokens.get("refresh_token")) and time.time() - self._since > REFRESH_SECONDS:
            self._tokens = self._client.call("POST", "/api/auth/refresh", json={"refresh_token": refresh})
            self._since = time.time()
        return self._tokens["access_token"]


class Line:
    """A socket that comes back by itself. What was being sent is sent again, which its id makes harmless."""

    def __init__(self, url: str, login: Login, language: Language, is_local: bool) -> None:
        self._url = url
        self._login = login
        self._opened = ExitStack()
        self._options: dict[str, Any] = {"additional_headers": {"Accept-Language": language}}
        if is_local:
            self._options["proxy"] = None
        self._socket: ClientConnection | None = None

    def exchange(self, frame: dict[str, Any]) -> None:
        """Sends a frame, and prints what answers it."""
        deadline, after = time.monotonic() + RECONNECT_SECONDS, ""
        while time.monotonic() < deadline:
            with suppress(OSError, WebSocketException):
                self._socket = self._socket or self._connect(after)
                self._socket.send(json.dumps(frame))
                return _print_answer(self._socket)
            self._socket = None
            after = frame["data"]["message_id"] if frame["type"] == "text" else ""  # its reply may be waiting
            time.sleep(1)
        raise Problem("the server stopped answering. All that it answered is kept; run `ibbot chat` again to go on")

    def close(self) -> None:
        self._opened.close()

    def _connect(self, after: str) -> ClientConnection:
        url = f"{self._url}?token={self._login.token()}" + (f"&after={after}" if after else "")
        socket: ClientConnection = self._opened.enter_context(connect(url, **self._options))
        return socket


def _print_answer(socket: ClientConnection) -> None:
    while True:
        frame = json.loads(socket.recv())
        kind, data = frame["type"], frame["data"]
        if data.get("code") == "unknown_message":  # it never arrived, so the resend is the first
            continue
        if kind == "agent_response":
            print(data["text"], flush=True)
        elif kind == "error":
            print(f"! {data['message']}", file=sys.stderr, flush=True)
        if kind in ("error", "end_conversation") or (kind == "agent_response" and data["index"] + 1 == data["total"]):
            return

"""`ibbot chat`: the memoir interview in a terminal."""

import json
import locale
import readline  # noqa: F401 (without it, a backspace leaves part of a Chinese character behind)
import sys
import time
import uuid
from argparse import Namespace
from contextlib import ExitStack, suppress
from getpass import getpass
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from domain.messages import say
from domain.text import Language
from scripts.client import RECONNECT_SECONDS, Client, TokenRefused, server_url
from scripts.problems import Problem
from scripts.settings import Settings

SKIP, END = ("/skip", "/跳过"), ("/end", "/结束")
REFRESH_SECONDS = 30 * 60


def run(arguments: Namespace, settings: Settings) -> None:
    language: Language = "en" if (locale.getlocale()[0] or "").startswith("en") else "zh"
    url, is_local = server_url(arguments, settings)
    anonymous = Client(url, "", language, is_local=is_local)
    login = Login(anonymous, {"access_token": arguments.token} if arguments.token else _log_in(anonymous, language))

    def call(method: str, path: str) -> Any:
        return Client(url, login.token(), language, is_local=is_local).call(method, path)

    conversation = call("POST", "/api/conversations")["conversation_id"]
    line = Line(f"ws{url.removeprefix('http')}/ws/conversation/{conversation}", login, language, is_local)
    print(say("chat_how", language))
    line.exchange({"type": "start"})
    while (typed := _ask("> ")) is not None and typed.lower() not in END:
        if typed.lower() in SKIP:
            line.exchange({"type": "skip"})
        elif typed:
            line.exchange({"type": "text", "data": {"text": typed, "message_id": uuid.uuid4().hex}})
    line.exchange({"type": "end_conversation"})
    line.close()
    for chapter in call("GET", "/api/chapters"):
        print(f"\n## {chapter['title']}\n\n{chapter['content']}")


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
        self._options |= {"proxy": None} if is_local else {}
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


def _log_in(client: Client, language: Language) -> dict[str, str]:
    phone = _ask(say("ask_phone", language))
    password = getpass(say("ask_password", language)) if sys.stdin.isatty() else _ask(say("ask_password", language))
    given = {"phone": phone or "", "password": password or ""}
    try:
        return dict(client.call("POST", "/api/auth/login", json=given))
    except TokenRefused as refusal:
        if not (nickname := _ask(say("ask_to_register", language, reason=refusal))):
            raise
    return dict(client.call("POST", "/api/auth/register", json=given | {"nickname": nickname}))


def _ask(prompt: str) -> str | None:
    """None at the end of the input."""
    try:
        return input(prompt).strip()
    except EOFError:
        return None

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


def run(arguments: Namespace, settings: Settings) -> None:
    language: Language = "en" if (locale.getlocale()[0] or "").startswith("en") else "zh"
    url, is_local = server_url(arguments, settings)
    token = arguments.token or _log_in(Client(url, "", language, is_local=is_local), language)
    client = Client(url, token, language, is_local=is_local)
    conversation = client.call("POST", "/api/conversations")["conversation_id"]
    line = Line(f"ws{url.removeprefix('http')}/ws/conversation/{conversation}?token={token}", language, is_local)
    print(say("chat_how", language))
    line.exchange({"type": "start"})
    while (typed := _ask("> ")) is not None and typed.lower() not in END:
        if typed.lower() in SKIP:
            line.exchange({"type": "skip"})
        elif typed:
            line.exchange({"type": "text", "data": {"text": typed, "message_id": uuid.uuid4().hex}})
    line.exchange({"type": "end_conversation"})
    line.close()
    for chapter in client.call("GET", "/api/chapters"):
        print(f"\n## {chapter['title']}\n\n{chapter['content']}")


class Line:
    """A socket that comes back by itself. What was being sent is sent again, which its id makes harmless."""

    def __init__(self, url: str, language: Language, is_local: bool) -> None:
        self._url = url
        self._opened = ExitStack()
        self._options: dict[str, Any] = {"additional_headers": {"Accept-Language": language}}
        self._options |= {"proxy": None} if is_local else {}
        self._socket: ClientConnection | None = None

    def exchange(self, frame: dict[str, Any]) -> None:
        """Sends a frame, and prints what answers it."""
        deadline, frames = time.monotonic() + RECONNECT_SECONDS, [frame]
        while time.monotonic() < deadline:
            with suppress(OSError, WebSocketException):
                self._socket = self._socket or self._opened.enter_context(connect(self._url, **self._options))
                for each in frames:
                    self._socket.send(json.dumps(each))
                return _print_answer(self._socket)
            self._socket = None
            frames = [frame, {"type": "start"}] if frame["type"] == "text" else frames  # a resend gets no reply
            time.sleep(1)
        raise Problem("the server stopped answering. All that it answered is kept; run `ibbot chat` again to go on")

    def close(self) -> None:
        self._opened.close()


def _print_answer(socket: ClientConnection) -> None:
    while True:
        frame = json.loads(socket.recv())
        kind, data = frame["type"], frame["data"]
        if kind == "agent_response":
            print(data["text"], flush=True)
        elif kind == "error":
            print(f"! {data['message']}", file=sys.stderr, flush=True)
        if kind in ("error", "end_conversation") or (kind == "agent_response" and data["index"] + 1 == data["total"]):
            return


def _log_in(client: Client, language: Language) -> str:
    phone = _ask(say("ask_phone", language))
    password = getpass(say("ask_password", language)) if sys.stdin.isatty() else _ask(say("ask_password", language))
    given = {"phone": phone or "", "password": password or ""}
    try:
        return str(client.call("POST", "/api/auth/login", json=given)["access_token"])
    except TokenRefused as refusal:
        if not (nickname := _ask(say("ask_to_register", language, reason=refusal))):
            raise
    return str(client.call("POST", "/api/auth/register", json=given | {"nickname": nickname})["access_token"])


def _ask(prompt: str) -> str | None:
    """None at the end of the input."""
    try:
        return input(prompt).strip()
    except EOFError:
        return None

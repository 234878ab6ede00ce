"""`ibbot chat`: the memoir interview in a terminal."""

import os
import readline  # noqa: F401 (without it, a backspace leaves part of a Chinese character behind)
import sys
import uuid
from argparse import Namespace
from getpass import getpass
from typing import Any

from domain.messages import say
from domain.text import Language
from scripts.client import Client, TokenRefused, server_url
from scripts.interview_line import Line, Login
from scripts.settings import Settings

SKIP, END = ("/skip", "/跳过"), ("/end", "/结束")


def run(arguments: Namespace, settings: Settings) -> None:
    language = _terminals_language()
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


def _terminals_language() -> Language:
    """Not `locale.getlocale`, which takes C.UTF-8 and any locale that is not installed for English."""
    named = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    return "en" if named.startswith("en") else "zh"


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

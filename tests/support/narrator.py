"""A narrator, with a real WebSocket client."""

import itertools
import json
import secrets
from contextlib import ExitStack

from websockets.sync.client import connect

from tests.support.board import ok
from tests.support.programs import eventually

_numbers = itertools.count(1)


def question(asked=None):
    """A scripted interviewer's answer that never repeats."""
    return {"messages": [f"后来呢（{next(_numbers)}）？"]}


def passage(text, stage="childhood", slot=None, snippet=None):
    return {"passages": [{"stage": stage, "slot": slot, "snippet": snippet or text, "text": text}]}


def as_told(asked):
    return passage(asked.messages[-1]["content"])


class Narrator:
    def __init__(self, server, nickname="王秀兰"):
        self.server = server
        self.phone = f"138{secrets.randbelow(10**8):08}"
        given = {"phone": self.phone, "password": "password123", "nickname": nickname}
        tokens = ok(server.post("/api/auth/register", given, token=""))
        self.token, self.user_id = tokens["access_token"], tokens["user_id"]
        self.conversation = self.call("POST", "/api/conversations")["conversation_id"]

    def call(self, method, path, body=None, **params):
        return ok(self.server.request(method, path, self.token, json=body, params=params or None))

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def connect(self, query=""):
        return Socket(self.server, self.conversation, f"token={self.token}{query}")

    def messages(self, role):
        return [m for m in self.get(f"/api/conversations/{self.conversation}")["messages"] if m["role"] == role]

    def passages(self):
        """Once all that was said is written."""
        eventually(lambda: not self.get("/api/memoir-state")["pending"], 40)
        return [passage for chapter in self.get("/api/chapters") for passage in chapter["passages"]]


class Socket:
    def __init__(self, server, conversation, query):
        self._opened = ExitStack()
        url = f"ws://127.0.0.1:{server.port}/ws/conversation/{conversation}?{query}"
        self.raw = self._opened.enter_context(connect(url, proxy=None))
        self.greeting = self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._opened.close()

    def send(self, kind, **data):
        self.raw.send(json.dumps({"type": kind, "data": data}))

    def receive(self, seconds=30):
        return json.loads(self.raw.recv(seconds))

    def reply(self):
        """The texts of the next whole reply."""
        frames = [self.receive()]
        assert frames[0]["type"] == "agent_response", frames
        frames += [self.receive() for _ in range(frames[0]["data"]["index"] + 1, frames[0]["data"]["total"])]
        return [frame["data"]["text"] for frame in frames]

    def tell(self, text, **more):
        self.send("text", text=text, **more)
        return self.reply()

    def end(self):
        self.send("end_conversation")
        while (frame := self.receive(40))["type"] != "end_conversation":
            pass
        return frame["data"]

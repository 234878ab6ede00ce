"""A scripted model: an HTTP server that speaks Chat Completions to the real client."""

import itertools
import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field

from tests.support.web_server import Handler, WebServer

_call_numbers = itertools.count(1)


@dataclass
class Raw:
    """An HTTP reply, exactly as given."""

    status: int
    body: str | bytes
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    purpose: str
    body: dict
    headers: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return json.dumps(self.messages, ensure_ascii=False)

    @property
    def tool_results(self):
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


class Held:
    """An answer that is not given until the test says so."""

    def __init__(self, answer="Done."):
        self.answer = answer
        self.reached = threading.Event()
        self.release = threading.Event()

    def __call__(self, asked):
        self.reached.set()
        self.release.wait(60)
        return self.answer


def call(name, /, **arguments):
    """A message that calls one tool."""
    return calls((f"call_{next(_call_numbers)}", name, json.dumps(arguments)))


def calls(*made, **more):
    listed = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": text}} for id_, name, text in made
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed, **more}


def completion(message, finish_reason="stop"):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return Raw(200, json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}))


def intent(*skills, **more):
    return {"phase": "intent_analysis", "is_skill_task": bool(skills), "skill_names": list(skills), **more}


def in_turn(*answers):
    """For a run: answers by how far it has got, so that it serves many runs, and resumed ones."""
    return lambda asked: answers[min(len(answers) - 1, sum(m["role"] == "assistant" for m in asked.messages))]


class ScriptedModel(WebServer):
    """An answer is text, a JSON object, a message (it has a `role`), a Raw, or a function from the request to one."""

    def __init__(self):
        self.reset()
        super().__init__(_Handler)
        self.url += "/v1"

    def handle_error(self, request, client_address):
        """Callers are killed on purpose."""

    def reset(self):
        self.requests = []
        self._queued = defaultdict(deque)
        self._standing = {}

    def answers(self, purpose, *answers):
        """Each is given once, in order."""
        self._queued[purpose].extend(answers)

    def always(self, purpose, answer):
        self._standing[purpose] = answer

    def asked(self, purpose):
        return [request for request in self.requests if request.purpose == purpose]

    def reply_to(self, asked):
        self.requests.append(asked)
        try:
            answer = self._queued[asked.purpose].popleft()
        except IndexError:
            answer = self._standing.get(asked.purpose, Raw(400, f"no answer is scripted for {asked.purpose}"))
        while callable(answer):
            answer = answer(asked)
        if isinstance(answer, Raw):
            return answer
        if isinstance(answer, dict) and "role" in answer:
            return completion(answer, "tool_calls" if answer.get("tool_calls") else "stop")
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        return completion({"role": "assistant", "content": text})


class _Handler(Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):  # noqa: N802
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(Asked(self.headers["X-Ibbot-Purpose"], body, dict(self.headers)))
        content = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        self.reply(reply.status, headers | reply.headers, content)

"""A model that takes DELAY seconds a call and almost no CPU. As a run, it writes one file and is done.

`GET /finished` waits until one more run has had its last answer, so that a client need not poll the server under test.
"""

import asyncio
import itertools
import json
import os

DELAY = float(os.environ["DELAY"])
PAGE = "<p>面包新鲜出炉。</p>\n" * 200


def _reply(**message) -> bytes:
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return json.dumps({"choices": [{"message": {"role": "assistant", **message}}], "usage": usage}).encode()


_WRITE_FILE = {"name": "write_file", "arguments": json.dumps({"path": "index.html", "content": PAGE})}
INTENT = _reply(content=json.dumps({"is_skill_task": True, "skill_names": ["aiweb-skill.md"]}))
WRITE = _reply(content=None, tool_calls=[{"id": "call_1", "type": "function", "function": _WRITE_FILE}])
PASSAGE = _reply(
    content=json.dumps({"passages": [{"stage": "childhood", "slot": "place", "text": "那时我常去河边。"}]})
)
TITLE = _reply(content=json.dumps({"title": "河边"}))
_numbers = itertools.count()
DONE = _reply(content="网站做好了。")
_finished = asyncio.Semaphore(0)


def _answer(purpose: bytes, request: bytes) -> bytes:
    if purpose == b"interview":
        return _reply(content=json.dumps({"messages": [f"后来呢（{next(_numbers)}）？"]}))
    if purpose == b"run":
        return DONE if b"tool_call_id" in request else WRITE
    return {b"intent": INTENT, b"memoir": PASSAGE, b"title": TITLE}[purpose]


async def app(scope, receive, send) -> None:
    if scope["type"] != "http":
        return
    body, is_more = b"", True
    while is_more:
        message = await receive()
        body, is_more = body + message.get("body", b""), message.get("more_body")
    if scope["path"] == "/finished":
        await _finished.acquire()
        answer = b"{}"
    else:
        answer = _answer(dict(scope["headers"])[b"x-ibbot-purpose"], body)
        await asyncio.sleep(DELAY)
    if answer is DONE:
        _finished.release()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(answer))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": answer})

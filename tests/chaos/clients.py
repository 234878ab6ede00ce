"""Clients that send each command to any node, again and again under one key, until it is acknowledged."""

import asyncio
import itertools
import random
from contextlib import suppress

import aiohttp

CLIENTS = 24
PATIENCE = aiohttp.ClientTimeout(total=2)

_FAILURES = (aiohttp.ClientError, TimeoutError, ConnectionError)


class Clients:
    def __init__(self, nodes, seed: int, heavy_share: float):
        """`heavy_share` of the commands are tasks, cards and memoir messages; the rest change a preference."""
        self.acknowledged: list[str] = []
        self.is_stopping = False
        self._nodes = nodes
        self._chance = random.Random(seed)
        self._heavy_share = heavy_share
        self._marks = (f"mark{number}x" for number in itertools.count())

    async def run(self):
        headers = {"Authorization": f"Bearer {self._nodes[0].admin_token}"}
        async with aiohttp.ClientSession(headers=headers, timeout=PATIENCE) as self._http:
            await asyncio.gather(*(self._client(f"user{number}") for number in range(CLIENTS)))

    async def _client(self, user):
        conversation = (await self._post("/api/conversations", {}, user))["conversation_id"]
        while not self.is_stopping:
            mark, is_heavy = next(self._marks), self._chance.random() < self._heavy_share
            kind = self._chance.choices(["task", "card", "message"], [6, 1, 3])[0] if is_heavy else None
            if kind == "task":
                await self._post("/ibbot/process", {"user_id": user, "input": f"{mark} to a@example.com"}, mark)
            elif kind == "card":
                await self._post("/api/kanban", {"title": f"{mark} to a@example.com", "assignee": "writer"}, mark)
            elif kind == "message":
                await self._tell(conversation, mark)
            else:
                await self._post("/ibbot/preferences/update", {"user_id": user, "metadata": {"last": mark}}, mark)
            self.acknowledged.append(mark)

    async def _post(self, path, body, key):
        while True:
            with suppress(*_FAILURES):
                async with self._http.post(
                    self._any_node() + path, json=body, headers={"Idempotency-Key": key}
                ) as reply:
                    if reply.status != 503:
                        assert reply.status == 200, await reply.text()
                        return await reply.json()
            await asyncio.sleep(0.1)

    async def _tell(self, conversation, mark):
        """Frames are taken in order, so the error for a bad one shows that the one before it is saved."""
        while True:
            with suppress(*_FAILURES, TypeError):
                async with (
                    asyncio.timeout(2),
                    self._http.ws_connect(f"{self._any_node()}/ws/conversation/{conversation}") as socket,
                ):
                    await socket.send_json({"type": "text", "data": {"text": mark, "message_id": mark}})
                    await socket.send_json({"type": "are-you-there"})
                    while (frame := await socket.receive_json())["type"] != "error":
                        pass
                    if frame["data"]["code"] == "unsupported_frame":
                        return
            await asyncio.sleep(0.1)

    def _any_node(self):
        return self._chance.choice(self._nodes).url

import asyncio
from contextlib import AsyncExitStack, suppress

import pytest

from handlers.model import setbacks
from handlers.model.client import OpenAIModel


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(setbacks, "FIRST_PAUSE_SECONDS", 0.002)


@pytest.fixture
async def connect(model):
    """Makes a real client, for the scripted model unless another URL is given."""
    async with AsyncExitStack() as stack:

        def make(url=model.url, key=None, timeout=10):
            client = OpenAIModel("scripted", url, key, timeout)
            stack.push_async_callback(client.close)
            return client

        yield make


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
async def listen():
    """For what the scripted model is too polite to do. `respond(reader, writer)` gets each request once it is read."""
    async with AsyncExitStack() as stack:

        async def start(respond):
            async def handle(reader, writer):
                with suppress(OSError):
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                    await respond(reader, writer)
                writer.close()

            server = await stack.enter_async_context(await asyncio.start_server(handle, "127.0.0.1", 0, backlog=512))
            return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"

        yield start

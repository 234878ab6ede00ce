import asyncio
import socket
from contextlib import ExitStack

import uvloop
from litestar import Litestar

from scripts.web_server import WebServer


def test_all_who_wait_to_connect_are_let_in_within_a_few_turns_of_the_loop():
    async def let_in(listener):
        server = WebServer(Litestar(logging_config=None), listener)
        server.config.load()
        server.lifespan = server.config.lifespan_class(server.config)
        await server.startup([listener])
        with ExitStack() as clients:
            for _ in range(100):
                clients.enter_context(socket.create_connection(listener.getsockname()))
            await server.on_tick(1)
            await asyncio.sleep(0)
            return len(server.server_state.connections)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert uvloop.run(let_in(listener)) == 100

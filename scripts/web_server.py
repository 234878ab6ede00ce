"""uvicorn, as ibbot runs it."""

import asyncio
import socket
from contextlib import suppress

import uvicorn
from litestar import Litestar

from api.frames import MAX_FRAME_BYTES

BACKLOG = 4096
SHUTDOWN_SECONDS = 3
IDLE_SECONDS = 130  # longer than proxies and clients keep a connection, or we would close it just as they use it


class WebServer(uvicorn.Server):
    def __init__(self, app: Litestar, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=BACKLOG,
            timeout_keep_alive=IDLE_SECONDS,
            ws="websockets-sansio",
            ws_max_size=4 * MAX_FRAME_BYTES,  # up to here, a frame that is too large gets an error in answer
            ws_per_message_deflate=False,  # it would cost each socket more memory than all else together
            ws_ping_timeout=60,  # a phone on a poor connection is slow to answer
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self._app = app
        self._listener = listener

    async def on_tick(self, counter: int) -> bool:
        await self._accept_all_waiting()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state["services"].tails.close()
        await super().shutdown(sockets)

    async def _accept_all_waiting(self) -> None:
        """libuv accepts one connection in each turn of the loop, so under load a newcomer would never be heard."""
        waiting: list[socket.socket] = []
        with suppress(OSError):
            while len(waiting) < BACKLOG:
                waiting.append(self._listener.accept()[0])
        connect = asyncio.get_running_loop().connect_accepted_socket
        await asyncio.gather(*(connect(self._protocol, each) for each in waiting), return_exceptions=True)

    def _protocol(self) -> asyncio.Protocol:
        return self.config.http_protocol_class(self.config, self.server_state, self.lifespan.state)  # type: ignore[call-arg]

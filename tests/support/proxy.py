"""A TCP proxy on loopback that can cut a connection at a chosen byte."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`cut(data)` sees what a client sends, and answers "before" or "after" to cut there, or None."""

    def __init__(self, port, cut=lambda data: None):
        self.cut = cut
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _close(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self._target))
                except OSError:  # a server that is going down may reset, and not only refuse
                    _close(client)
                    continue
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._pump, args=(client, server, True), daemon=True).start()
                threading.Thread(target=self._pump, args=(server, client, False), daemon=True).start()

    def _pump(self, source, sink, is_from_client):
        with suppress(OSError):
            while data := source.recv(65536):
                when = self.cut(data) if is_from_client else None
                if when:
                    _close(source)
                if when != "before":
                    sink.sendall(data)
        _close(source)
        _close(sink)


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()

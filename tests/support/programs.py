"""The system programs that tests need, and small tools for running them."""

import os
import secrets
import shutil
import socket
import time
from contextlib import suppress

import pytest


def require(program):
    """Its path. Without it a test is skipped, except under CI, where nothing may be."""
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is not installed")
    return found


def free_port():
    """Below those that the system hands out, or some client could take it before its server has started."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", 10_000 + secrets.randbelow(22_000))) as probe:
            return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def eventually(check, seconds=20):
    """The first true thing that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return found

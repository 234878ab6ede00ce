"""Running a program so that its output is bounded, and nothing of it outlives the call."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import anyio
import psutil
from anyio.abc import ByteReceiveStream, ByteSendStream
from msgspec import Struct

from domain.text import storable

KEPT_BYTES = 200_000  # of each stream's start, and of its end
DRAIN_SECONDS = 0.5

CLEAN_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}


class Finished(Struct):
    code: int = 0
    stdout: str = ""
    stderr: str = ""


async def run_program(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: bytes = b""
) -> Finished:
    await anyio.Path(folder).mkdir(parents=True, exist_ok=True)
    with anyio.CancelScope(shield=True):  # or a cancel could come between its start and our hold on it
        process = await anyio.open_process(
            argv, cwd=folder, env={**CLEAN_ENVIRONMENT, **environment}, stdin=subprocess.PIPE, start_new_session=True
        )
    assert process.stdin and process.stdout and process.stderr
    stdout, stderr = bytearray(), bytearray()
    try:
        async with anyio.create_task_group() as group:
            group.start_soon(_feed, process.stdin, stdin)
            group.start_soon(_drain, process.stdout, stdout)
            group.start_soon(_drain, process.stderr, stderr)
            code = await process.wait()
            _kill_tree(process.pid)  # what it left behind would hold the pipes open
            group.cancel_scope.deadline = anyio.current_time() + DRAIN_SECONDS
    finally:
        _kill_tree(process.pid, is_alive=process.returncode is None)
        with anyio.move_on_after(DRAIN_SECONDS, shield=True):
            await process.aclose()
    return Finished(code, _text(stdout), _text(stderr))


async def _feed(pipe: ByteSendStream, data: bytes) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError, RuntimeError):  # it need not read it
        await pipe.send(data)
        await pipe.aclose()


async def _drain(pipe: ByteReceiveStream, kept: bytearray) -> None:
    async for chunk in pipe:
        kept += chunk
        del kept[KEPT_BYTES:-KEPT_BYTES]


def _kill_tree(pid: int, *, is_alive: bool = False) -> None:
    descendants = []
    if is_alive:  # some may have left its process group
        with suppress(psutil.Error):
            descendants = psutil.Process(pid).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()


def _text(output: bytearray) -> str:
    return storable(output.decode(errors="replace")).strip()

"""Running a program so that its output is bounded, and nothing of it outlives the call."""

import os
import secrets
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
STOPPING_SECONDS = 5  # longer than a signalled server takes to stop its work

CLEAN_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
_MARK = "PROCESS_MARK"
_TOLD_TO_STOP = {code for stop in (signal.SIGINT, signal.SIGTERM) for code in (-stop, 128 + stop)}  # or a shell's child


class Finished(Struct):
    code: int = 0
    stdout: str = ""
    stderr: str = ""


async def run_program(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: bytes = b""
) -> Finished:
    mark = secrets.token_hex(8)
    await anyio.Path(folder).mkdir(parents=True, exist_ok=True)
    with anyio.CancelScope(shield=True):  # or a cancel could come between its start and our hold on it
        process = await anyio.open_process(
            argv,
            cwd=folder,
            env={**CLEAN_ENVIRONMENT, **environment, _MARK: mark},
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
    assert process.stdin and process.stdout and process.stderr
    stdout, stderr = bytearray(), bytearray()
    try:
        async with anyio.create_task_group() as group:
            group.start_soon(_feed, process.stdin, stdin)
            group.start_soon(_drain, process.stdout, stdout)
            group.start_soon(_drain, process.stderr, stderr)
            code = await process.wait()
            _kill_group(process.pid)  # what it left behind would hold the pipes open
            group.cancel_scope.deadline = anyio.current_time() + DRAIN_SECONDS
    finally:
        with anyio.move_on_after(DRAIN_SECONDS, shield=True):
            if process.returncode is None:
                _kill_group(process.pid)
                await anyio.to_thread.run_sync(_kill_marked, mark)
            await process.aclose()
    if code in _TOLD_TO_STOP:
        # A supervisor may have signalled the server too. If so we are cancelled here, and the work is handed over.
        await anyio.sleep(STOPPING_SECONDS)
    return Finished(code, _text(stdout), _text(stderr))


async def _feed(pipe: ByteSendStream, data: bytes) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError, RuntimeError):  # it need not read it
        await pipe.send(data)
        await pipe.aclose()


async def _drain(pipe: ByteReceiveStream, kept: bytearray) -> None:
    async for chunk in pipe:
        kept += chunk
        del kept[KEPT_BYTES:-KEPT_BYTES]


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _kill_marked(mark: str) -> None:
    """Those that left its process group, and even its family, still carry its environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_MARK) == mark:
                process.kill()


def _text(output: bytearray) -> str:
    return storable(output.decode(errors="replace")).strip()

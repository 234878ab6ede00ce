"""Removing this server's working copies of erased runs."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import anyio

from handlers.kept_folder import KeptFolder


class WorkspaceSweeper(KeptFolder):
    async def bring_up(self, since: int, erased: set[str]) -> None:
        await anyio.to_thread.run_sync(remove_workspaces, self._folder, erased)


def remove_workspaces(task_dir: Path, streams: Iterable[str]) -> None:
    for stream in streams:
        if stream.startswith("rtagent_") and (task_dir / stream).is_dir():
            shutil.rmtree(task_dir / stream)

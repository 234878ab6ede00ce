"""A run's writes. A step and the files that it changed share one commit, so a run can resume from any step."""

from collections.abc import Callable
from functools import partial

from anyio import to_thread
from msgspec.structs import replace

from domain.events import Event
from domain.run import Run, ToolFinished
from handlers.attempt import Attempt
from handlers.tasks.commands import end_run
from handlers.tools.workspace import Workspace
from store.files import read_files, save_files
from store.transaction import Transaction


def keep_files(tx: Transaction, run: Run, contents: dict[str, bytes]) -> None:
    tx.also_write(partial(save_files, stream=run.id, contents=contents), size=sum(map(len, contents.values())))


class Journal:
    def __init__(self, attempt: Attempt[Run], workspace: Workspace, earlier: list[Event]) -> None:
        self.earlier = earlier  # what former attempts wrote
        self._attempt = attempt
        self._workspace = workspace

    @property
    def run(self) -> Run:
        return self._attempt.state

    async def record(self, *events: Event) -> None:
        """If the events end the run, whatever waits for it ends in the same commit."""
        changes, contents = self._workspace.take_changes()
        steps = [replace(event, files=changes) if isinstance(event, ToolFinished) else event for event in events]

        def decide(tx: Transaction, run: Run) -> None:
            end_run(tx, run, steps)
            keep_files(tx, run, contents)

        await self._attempt.commit(decide)

    async def record_deed(self, deed: Callable[[Transaction], ToolFinished]) -> ToolFinished:
        """Changes something else in the log, in the same commit as the result that says so."""

        def decide(tx: Transaction, run: Run) -> ToolFinished:
            result = deed(tx)
            if (latest := tx.get(Run, run.id)) and latest.is_active:  # or the deed was its own undoing
                tx.append(latest, [result])
            return result

        return await self._attempt.commit(decide)

    async def restore_files(self) -> None:
        run = self._attempt.state
        contents = await self._attempt.log.read(read_files, run.id, {file.hash for file in run.files.values()})
        await to_thread.run_sync(self._workspace.restore, contents)

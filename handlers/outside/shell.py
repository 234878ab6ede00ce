"""Running a model's command: in bubblewrap, or unconfined if the operator chose that."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from handlers.outside.processes import CLEAN_ENVIRONMENT, Finished, run_program

FILE_KILOBYTES = 100 * 1024
SCRATCH_BYTES = 256 * 1024 * 1024

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_CONFIGURATION = ("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types")
_LARGE = (".venv", "node_modules")
_SKILL_VARIABLES = ("SKILL_DIR", "CLAUDE_SKILL_DIR", "HERMES_SKILL_DIR")


class Shell:
    """Unconfined: a command can do whatever the server's own user can."""

    async def run(self, command: str, workspace: Path, skill_folders: Sequence[Path]) -> Finished:
        # The server's own Python comes first, so that a skill's script finds one.
        environment = {"HOME": "/tmp", "PATH": f"{Path(sys.executable).parent}:{CLEAN_ENVIRONMENT['PATH']}"}
        environment |= {name: str(folder) for folder in skill_folders[:1] for name in _SKILL_VARIABLES}
        argv = ["bash", "-c", f'ulimit -c 0 -f {FILE_KILOBYTES}; exec bash -c "$0"', command]
        return await run_program([*self._confinement(workspace, skill_folders), *argv], workspace, environment)

    def _confinement(self, workspace: Path, skill_folders: Sequence[Path]) -> list[str]:
        return []


class Sandbox(Shell):
    """No network, no other process, and of the disk only the programs, the skills and the workspace."""

    def __init__(self, private: Sequence[Path]) -> None:
        """`private` is hidden even where it lies inside something that is shown, as /usr/src/app does."""
        self._program = shutil.which("bwrap") or "bwrap"
        self._private = private

    def problem(self) -> str | None:
        """Why no sandbox can be made here."""
        try:
            tried = subprocess.run([*self._read_only(()), "true"], capture_output=True, text=True, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return "bubblewrap is not installed"
        return (tried.stderr.strip() or "bubblewrap does not start") if tried.returncode else None

    def _confinement(self, workspace: Path, skill_folders: Sequence[Path]) -> list[str]:
        place = str(workspace)
        return [*self._read_only(skill_folders), "--bind", place, place, "--chdir", place, "--remount-ro", "/"]

    def _read_only(self, skill_folders: Sequence[Path]) -> list[str]:
        argv = [self._program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        argv += ["--proc", "/proc", "--dev", "/dev", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"]
        shown = [*map(Path, (*_SYSTEM, *_CONFIGURATION, sys.base_prefix, sys.prefix)), *skill_folders]
        for path in dict.fromkeys(shown):
            argv += ["--ro-bind-try", str(path), str(path)]
        for path in (*self._private, *_not_theirs(skill_folders)):
            if path.exists() and any(path.is_relative_to(folder) for folder in shown):
                argv += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
        return argv


def _not_theirs(folders: Sequence[Path]) -> Iterator[Path]:
    """Hidden files, where secrets live, and the other skills beside a flat one. A link leads nowhere in the sandbox."""
    for folder in folders:
        for parent, subfolders, files in os.walk(folder):
            hidden = [Path(parent, name) for name in (*subfolders, *files) if name.startswith(".") and name != ".venv"]
            others = [Path(parent, name) for name in subfolders if Path(parent, name, "SKILL.md").exists()]
            hidden += [other for other in others if not any(own.is_relative_to(other) for own in folders)]
            yield from (path for path in hidden if not path.is_symlink())
            subfolders[:] = [name for name in subfolders if Path(parent, name) not in hidden and name not in _LARGE]

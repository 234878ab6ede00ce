"""The file tools. The workspace can be read and written; the folders of the run's skills can be read."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from anyio import to_thread
from msgspec import Meta

from handlers.outside.errors import ToolFailed, ToolRefused
from handlers.skills.skill import with_folder
from handlers.tools.tool import Scope, Tool, Use
from handlers.tools.workspace import MAX_BYTES

PAGE_CHARACTERS = 20_000
LISTED_SKILL_FILES = 100


class ReadFile(Tool):
    """Read a text file in the workspace or in a skill's folder. A long file comes in pages."""

    name = "read_file"

    path: str
    offset: Annotated[int, Meta(ge=0, description="The character to start at")] = 0

    async def use(self, use: Use) -> str:
        scope = use.scope
        text = _text(self.path, await to_thread.run_sync(self._read, scope))
        end = self.offset + PAGE_CHARACTERS
        more = f"\n[{len(text) - end} more characters: read on with offset={end}]" if end < len(text) else ""
        return text[self.offset : end] + more

    def _read(self, scope: Scope) -> bytes:
        if self.path not in scope.workspace.files and (found := _in_a_skill(self.path, scope)):
            if found.stat().st_size > MAX_BYTES:
                raise ToolFailed(f"{self.path} is too large to read")
            return found.read_bytes()
        return scope.workspace.read(scope.workspace.name_of(self.path))


class WriteFile(Tool):
    """Write a whole text file in the workspace, making its folders."""

    name = "write_file"

    path: str
    content: str

    async def use(self, use: Use) -> str:
        scope = use.scope
        name = scope.workspace.name_of(self.path)
        await to_thread.run_sync(scope.workspace.write, name, self.content.encode())
        return f"Wrote {name}, published at {scope.files_url}{quote(name)}"


class EditFile(Tool):
    """Replace one passage of a file in the workspace. `old` must appear in it exactly once."""

    name = "edit_file"

    path: str
    old: Annotated[str, Meta(min_length=1)]
    new: str

    async def use(self, use: Use) -> str:
        scope = use.scope
        name = scope.workspace.name_of(self.path)
        text = _text(name, await to_thread.run_sync(scope.workspace.read, name))
        old, new = self.old, self.new
        if old not in text and "\r\n" in text:  # models write plain newlines, whatever they read
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if (count := text.count(old)) != 1:
            raise ToolFailed(f"`old` appears {count} times in {name}, and must appear once")
        await to_thread.run_sync(scope.workspace.write, name, text.replace(old, new).encode())
        return f"Edited {name}"


class ListFiles(Tool):
    """List the files in the workspace, and those that come with the skills."""

    name = "list_files"

    async def use(self, use: Use) -> str:
        scope = use.scope
        own = [f"{name} ({file.size} bytes)" for name, file in sorted(scope.workspace.files.items())]
        bundled = await to_thread.run_sync(_skill_files, scope)
        return "\n".join([*(own or ["The workspace is empty."]), *(["", "Read-only:", *bundled] if bundled else [])])


def _in_a_skill(path: str, scope: Scope) -> Path | None:
    """Skills name their own files in full, through a variable, or from their folder."""
    for folder in scope.skill_folders:
        try:
            found = (folder / with_folder(path, str(folder))).resolve()
            if _is_readable(found, folder):
                return found
        except (OSError, RuntimeError, ValueError):
            raise ToolRefused(f"{path[:200]} is not a usable path") from None
    return None


def _skill_files(scope: Scope) -> list[str]:
    found = (
        path for folder in scope.skill_folders for path in folder.rglob("*") if _is_readable(path.resolve(), folder)
    )
    return sorted(str(path) for path, _ in zip(found, range(LISTED_SKILL_FILES), strict=False))


def _is_readable(resolved: Path, folder: Path) -> bool:
    """Hidden files are where a skill's own secrets live. The folder itself may be installed as a link."""
    folder = folder.resolve()
    if not resolved.is_relative_to(folder):
        return False
    inside = resolved.relative_to(folder)
    is_another_skills = any((folder / parent / "SKILL.md").exists() for parent in inside.parents[:-1])
    return not is_another_skills and not any(part.startswith(".") for part in inside.parts) and resolved.is_file()


def _text(name: str, content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise ToolFailed(f"{name} is not UTF-8 text") from None

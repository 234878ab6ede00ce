"""What a tool is: a struct whose fields are its arguments, and whose docstring is what the model is told of it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from domain.run import Run, RunBriefed
from domain.text import one_line
from handlers.model.asking import schema_of
from handlers.tools.workspace import Workspace


class Scope(Struct, kw_only=True):
    """All that a run's tools may touch. It is fixed by code before the model says anything."""

    run: Run
    brief: RunBriefed
    workspace: Workspace
    skill_folders: Sequence[Path]
    files_url: str


class Tool(Struct):
    name: ClassVar[str]

    async def use(self, scope: Scope) -> str:
        raise NotImplementedError


@cache
def declaration(tool: type[Tool]) -> dict[str, Any]:
    parameters = {key: value for key, value in schema_of(tool).items() if key not in ("title", "description")}
    function = {"name": tool.name, "description": one_line(tool.__doc__ or ""), "parameters": parameters}
    return {"type": "function", "function": function}

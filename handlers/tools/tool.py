"""What a tool is: a struct whose fields are its arguments, and whose docstring is what the model is told of it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from domain.events import Event
from domain.run import Run, RunBriefed
from domain.text import one_line
from handlers.model.asking import schema_of
from handlers.outside.mail import Mailer
from handlers.outside.shell import Shell
from handlers.outside.web import Web
from handlers.tasks.recollection import Recollection
from handlers.tools.workspace import Workspace


class Means(Struct, frozen=True, kw_only=True):
    """What this server has for tools to work with. None is what the operator has not set up."""

    recollection: Recollection
    shell: Shell | None = None
    web: Web | None = None
    mailer: Mailer | None = None


class Scope(Struct, kw_only=True):
    """All that a run's tools may touch. It is fixed by code, and nothing that a model says can widen it."""

    run: Run
    brief: RunBriefed
    workspace: Workspace
    skill_folders: Sequence[Path]
    files_url: str
    typed_addresses: frozenset[str]


class Use(Struct, frozen=True):
    """One call of a tool."""

    call_id: str
    scope: Scope
    means: Means


class Tool(Struct):
    name: ClassVar[str]
    is_outward: ClassVar[bool] = False

    @classmethod
    def missing(cls, means: Means) -> str | None:
        """Why this server cannot offer it."""
        return None

    def effect(self, use: Use) -> dict[str, Any] | None:
        """What it is about to do to the outside world, for the journal. Raises ToolRefused if it may not."""
        return None

    async def use(self, use: Use) -> str | list[Event]:
        """Its output for the model; or the events themselves, for a tool that steers the run."""
        raise NotImplementedError


@cache
def declaration(tool: type[Tool]) -> dict[str, Any]:
    parameters = {key: value for key, value in schema_of(tool).items() if key not in ("title", "description")}
    function = {"name": tool.name, "description": one_line(tool.__doc__ or ""), "parameters": parameters}
    return {"type": "function", "function": function}

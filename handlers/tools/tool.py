"""What a tool is: a struct whose fields are its arguments, and whose docstring is what the model is told of it."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from domain.events import Event
from domain.run import Run, RunBriefed, ToolFinished
from domain.text import one_line
from handlers.kanban.board import Board
from handlers.model.asking import schema_of
from handlers.outside.mail import Mailer
from handlers.outside.shell import Shell
from handlers.outside.web import Web
from handlers.tasks.recollection import Recollection
from handlers.tools.workspace import Workspace
from store.transaction import Transaction


class Means(Struct, frozen=True, kw_only=True):
    """What this server has for tools to work with. None is what the operator has not set up."""

    recollection: Recollection
    board: Board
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


Deed = Callable[[Transaction], str]


class Tool(Struct, forbid_unknown_fields=True):  # or a mail would leave without its `cc`, and pass for sent
    name: ClassVar[str]
    is_outward: ClassVar[bool] = False
    is_for_agents: ClassVar[bool] = False

    @classmethod
    def missing(cls, means: Means) -> str | None:
        """Why this server cannot offer it."""
        return None

    def effect(self, use: Use) -> dict[str, Any] | None:
        """What it is about to do to the outside world, for the journal. Raises ToolRefused if it may not."""
        return None

    async def use(self, use: Use) -> str | list[Event] | Deed:
        """Its output for the model; or events, to steer the run; or a change to the log, which gives the output."""
        raise NotImplementedError

    @classmethod
    async def retold(cls, result: ToolFinished, means: Means) -> str:
        """What the model is told. A result that holds only references is put into words here."""
        return result.output


@cache
def declaration(tool: type[Tool]) -> dict[str, Any]:
    parameters = {key: value for key, value in schema_of(tool).items() if key not in ("title", "description")}
    function = {"name": tool.name, "description": one_line(tool.__doc__ or ""), "parameters": parameters}
    return {"type": "function", "function": function}

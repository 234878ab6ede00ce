"""The tools by which a run turns to its user, to what they asked before, or gives up."""

from typing import Annotated

from msgspec import Meta

from domain.events import Event
from domain.run import Progressed, QuestionAsked, RunFailed, ToolFinished
from domain.text import clipped
from handlers.tools.tool import Means, Tool, Use

Words = Annotated[str, Meta(min_length=1)]


class AskUser(Tool):
    """Ask the user one question that the task cannot go on without. The result is their answer."""

    name = "ask_user"

    question: Words

    async def use(self, use: Use) -> list[Event]:
        return [QuestionAsked(use.call_id, clipped(self.question, 4000))]


class ReportProgress(Tool):
    """Tell the user how far a long task has got."""

    name = "report_progress"

    percent: float
    note: str = ""

    async def use(self, use: Use) -> list[Event]:
        progressed = Progressed(round(min(100, max(0, self.percent))), clipped(self.note, 300))
        return [progressed, ToolFinished(use.call_id, self.name, "ok", "Noted.")]


class Fail(Tool):
    """End the task as failed, when it cannot be done. The user reads the reason."""

    name = "fail"

    reason: Words

    async def use(self, use: Use) -> list[Event]:
        return [RunFailed(clipped(self.reason, 4000))]


class SessionSearch(Tool):
    """Search earlier tasks and their results (for an agent, the board too), by a few keywords."""

    name = "session_search"

    query: Words

    async def use(self, use: Use) -> list[Event]:
        run = use.scope.run
        found = await use.means.recollection.search(str(run.owner), self.query, leaving_out=run.whole)
        return [ToolFinished(use.call_id, self.name, "ok", clipped(self.query, 1000), found=found)]

    @classmethod
    async def retold(cls, result: ToolFinished, means: Means) -> str:
        return await means.recollection.hits(result.found, result.output)

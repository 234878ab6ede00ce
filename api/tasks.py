"""Routes for requests and tasks."""

from collections import Counter
from typing import Annotated, Literal

from litestar import Response, get, post
from litestar.params import FromQuery, JSONBody
from msgspec import Meta, Struct

from api import task_replies as replies
from api.fields import Done, Found, Id, IdInQuery, Limit, Offset, OptionalId, OptionalIdInQuery, Text
from api.request import ApiRequest
from api.task_replies import ListedTask, RunDetail, Summary, TaskDetail
from domain.access import Caller, Right
from domain.moments import Moment
from domain.run import Run, RunStatus
from domain.task import Task, TaskStatus
from handlers.allowances import charge
from handlers.tasks import commands
from handlers.tasks.briefing import skills_named
from projections import counts, tasks
from projections.tasks import TaskType
from store import clock
from store.database import Database
from store.transaction import Transaction


class Ask(Struct):
    user_id: Id
    input: Text
    s_id: OptionalId = None


class Asked(Struct):
    ibbot_task_id: str
    status: Literal["processing"]
    check_status_url: str


class Execute(Struct):
    user_id: Id
    instruction: Text
    skills: Annotated[list[Id], Meta(max_length=50)] | None = None
    s_id: OptionalId = None


class Executing(Struct):
    task_id: str
    status: Literal["processing"]
    check_status_url: str


class Cancel(Struct):
    task_id: Id
    user_id: OptionalId = None


class Cancelled(Struct):
    task_id: str
    status: Literal["cancelled"]
    cancelled_at: Moment


class Answer(Struct):
    task_id: Id
    answer: Text
    user_id: OptionalId = None


class Answered(Struct):
    task_id: str
    status: RunStatus


class TaskList(Struct):
    tasks: list[ListedTask]
    total: int
    limit: int
    offset: int
    summary: Summary


class ListedSkill(Struct):
    name: str
    description: str
    usable: bool
    problem: str | None


class Skills(Struct):
    skills: list[ListedSkill]


@post("/ibbot/process", status_code=200, right=Right.TASKS, if_empty="missing_input")
async def process(request: ApiRequest, data: JSONBody[Ask]) -> Response[Done[Asked]]:
    """Accept a request in plain language."""

    def command(tx: Transaction, caller: Caller) -> Done[Asked]:
        charge(tx, caller, request.services.options.daily_requests)
        task = commands.submit(tx, caller, data.user_id, data.input, data.s_id or None)
        return Done(
            msg=request.say("request_accepted"), data=Asked(task.id, "processing", replies.monitor_url(task.id))
        )

    return await request.commit(command)


@post("/rtagent/task/execute", status_code=200, right=Right.TASKS, if_empty="missing_instruction")
async def execute(request: ApiRequest, data: JSONBody[Execute]) -> Response[Done[Executing]]:
    """Run the named skills on an instruction, with no intent analysis."""
    installed = await request.services.skills.current()

    def command(tx: Transaction, caller: Caller) -> Done[Executing]:
        charge(tx, caller, request.services.options.daily_requests)
        skills = tuple(skill.id for skill in skills_named(installed, data.skills or ()))
        run = commands.execute(tx, caller, data.user_id, data.instruction, skills, data.s_id or None)
        return Done(
            msg=request.say("request_accepted"), data=Executing(run.id, "processing", replies.monitor_url(run.id))
        )

    return await request.commit(command)


@post("/ibbot/task/cancel", status_code=200, right=Right.TASKS, if_empty="missing_task_id")
async def cancel(request: ApiRequest, data: JSONBody[Cancel]) -> Response[Done[Cancelled]]:
    """Cancel a task of either kind, and the other with it."""

    def command(tx: Transaction, caller: Caller) -> Done[Cancelled]:
        task = commands.cancel(tx, caller, data.task_id, data.user_id)
        return Done(msg=request.say("task_cancelled"), data=Cancelled(task.id, "cancelled", task.updated_at))

    return await request.commit(command)


@post("/ibbot/task/answer", status_code=200, right=Right.TASKS, if_empty="missing_answer")
async def answer(request: ApiRequest, data: JSONBody[Answer]) -> Response[Done[Answered]]:
    """Answer the `question` of a task of either kind."""

    def command(tx: Transaction, caller: Caller) -> Done[Answered]:
        charge(tx, caller, request.services.options.daily_requests)
        run = commands.answer(tx, caller, data.task_id, data.user_id, data.answer)
        return Done(msg=request.say("answer_accepted"), data=Answered(data.task_id, run.status))

    return await request.commit(command)


@get("/ibbot/task", right=Right.TASKS, if_empty="missing_task_id")
async def task_detail(
    request: ApiRequest, task_id: IdInQuery, user_id: OptionalIdInQuery = "", s_id: OptionalIdInQuery = ""
) -> Found[TaskDetail | RunDetail]:
    """A task of either kind."""
    task, run = await request.services.log.read(tasks.find_task, task_id)
    found, options = commands.visible_task(request.caller, task or run, user_id), request.services.options
    if isinstance(found, Run):
        return Found(data=replies.run_detail(found, options))
    return Found(data=replies.task_detail(found, run, options))


@get("/ibbot/tasks", right=Right.TASKS, if_empty="missing_user_id")
async def task_list(
    request: ApiRequest,
    user_id: IdInQuery,
    s_id: OptionalIdInQuery = "",
    status: FromQuery[Literal[TaskStatus, RunStatus, ""]] = "",
    task_type: FromQuery[TaskType] = "rtagent_task",
    limit: Limit = 20,
    offset: Offset = 0,
) -> Found[TaskList]:
    """A user's tasks, newest first."""
    request.caller.require_access_to(user_id)

    def query(db: Database) -> tuple[list[Task] | list[Run], Counter[str]]:
        with db.snapshot():
            page = tasks.page(db, task_type, user_id, s_id, status, limit, offset)
            return page, counts.by_status(db, task_type, user_id, *filter(None, [s_id]))

    page, counted = await request.services.log.read(query)
    summary, now, language = replies.summary(counted), clock.now(), request.language
    total = {"": summary.total_tasks, tasks.ACTIVE: summary.active_tasks}.get(status, counted[status])
    return Found(data=TaskList([replies.listed(task, now, language) for task in page], total, limit, offset, summary))


@get("/ibbot/skills", right=Right.TASKS)
async def skills(request: ApiRequest) -> Found[Skills]:
    """Each skill that a request could ask for: usable, or why not."""
    found = [skill for skill in (await request.services.skills.current()).all if skill.offered]
    return Found(data=Skills([ListedSkill(s.id, s.description, not s.problem, s.problem) for s in found]))


ROUTES = [process, execute, cancel, answer, task_detail, task_list, skills]

"""The one place where a server's parts are put together."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
from litestar import Litestar

from api.app import create_app
from api.services import Options, Services
from domain.conversation import INTERVIEW
from domain.memoir import TITLING, WRITING
from domain.run import CHAT, RUN
from domain.task import ANALYSIS
from handlers.accounts.identity import Identities
from handlers.accounts.logins import Logins
from handlers.attempt import WorkKind
from handlers.audit.workspaces import WorkspaceSweeper
from handlers.kanban.board import Board
from handlers.kanban.office import Office
from handlers.kanban.roster import Roster
from handlers.lease import Lease
from handlers.loops import repeat
from handlers.memoir.interview import Interview
from handlers.memoir.interviewers import ModelInterviewer, RuleInterviewer
from handlers.memoir.writers import ModelWriter, RuleWriter
from handlers.memoir.writing import Titling, Writing
from handlers.model.answers import Model
from handlers.outside.shell import Sandbox
from handlers.preferences.mirror import PreferenceMirror
from handlers.tasks.analysis import Analysis
from handlers.tasks.analysts import ModelAnalyst, RuleAnalyst
from handlers.tasks.by_model import ModelPerformer
from handlers.tasks.by_script import ScriptPerformer
from handlers.tasks.recollection import Recollection
from handlers.tasks.runner import Runner
from handlers.tools.tool import Means
from handlers.tools.toolbox import Toolbox
from handlers.tracker import Tracker
from handlers.worker import Worker
from scripts import outside
from scripts.agents import Agents
from scripts.settings import Settings
from scripts.skill_library import skill_library
from store.log import Log
from store.storage import Storage
from store.tails import Tails

SHORT_JOBS_AT_ONCE = 100
INTERVIEWS_AT_ONCE = 500
NARRATORS_PATIENCE = 180  # seconds, after which they are told that no reply is coming
FOLLOW_SECONDS = 1.0  # a search catches up first, so this only keeps that short

logger = logging.getLogger(__name__)


@asynccontextmanager
async def application(
    settings: Settings, roster: Roster, storage: Storage, secret_key: str, public_url: str
) -> AsyncIterator[Litestar]:
    """The web application, with everything behind it running."""
    async with AsyncExitStack() as stack:
        log = Log(storage)
        await stack.enter_async_context(log.running())
        tails = Tails(log)
        stack.enter_context(log.listening(tails.on_news))
        model = await stack.enter_async_context(_model(settings))
        office = Office(
            board=Board(roster),
            library=skill_library(settings),
            recollection=Recollection(log),
            tails=tails,
            public_url=public_url,
        )
        agents = Agents(log, office, model, settings.task_timeout)
        worker = Worker(log, [*_task_work(settings, model, office), *agents.work, *_memoir_work(settings, model)])
        lease = Lease(log, worker.node, settings.ibbot_lease, agents.link_states)
        tracker = Tracker(log, worker, lease, settings.task_check_interval)
        identities = Identities(log, secret_key)
        services = Services(
            options=_options(settings, public_url),
            log=log,
            tails=tails,
            identities=identities,
            logins=Logins(log, identities, registration_is_open=settings.ibbot_registration),
            skills=office.library,
            board=office.board,
            tracker=tracker,
            started=time.monotonic(),
        )
        stack.enter_context(log.listening(lambda news: services.logins.forget() if news.erased else None))
        mirror = PreferenceMirror(log, settings.user_prefs_dir)
        sweeper = WorkspaceSweeper(log, settings.task_dir)
        app = create_app(services)
        async with anyio.create_task_group() as chores:
            for chore in (mirror.run, sweeper.run, agents.inbox.run):
                chores.start_soon(chore)
            chores.start_soon(repeat, log.catch_views_up, FOLLOW_SECONDS)
            async with tracker.running(agents.duties):
                yield app
            chores.cancel_scope.cancel()


@asynccontextmanager
async def _model(settings: Settings) -> AsyncIterator[Model | None]:
    model = outside.model(settings) if settings.ibbot_model else None
    try:
        yield model
    finally:
        if model:
            await model.close()


def _task_work(settings: Settings, model: Model | None, office: Office) -> list[WorkKind[Any]]:
    analyst = ModelAnalyst(model) if model else RuleAnalyst()
    performer = ModelPerformer(model, Toolbox(_means(settings, office)), office.recollection) if model else None
    runner = Runner(performer or ScriptPerformer(), office.library, settings.task_dir, office.public_url)
    runs, timeout = settings.ibbot_max_concurrent_tasks, settings.task_timeout
    return [
        WorkKind(ANALYSIS, Analysis(analyst, office.library), max(SHORT_JOBS_AT_ONCE, runs), timeout),
        WorkKind(RUN, runner, runs, timeout),
        WorkKind(CHAT, runner, SHORT_JOBS_AT_ONCE, timeout),
    ]


def _memoir_work(settings: Settings, model: Model | None) -> list[WorkKind[Any]]:
    writer = ModelWriter(model) if model else RuleWriter()
    interview = Interview(ModelInterviewer(model) if model else RuleInterviewer())
    return [
        WorkKind(INTERVIEW, interview, INTERVIEWS_AT_ONCE, NARRATORS_PATIENCE),
        WorkKind(WRITING, Writing(writer), SHORT_JOBS_AT_ONCE, settings.task_timeout),
        WorkKind(TITLING, Titling(writer), SHORT_JOBS_AT_ONCE, settings.task_timeout),
    ]


def _means(settings: Settings, office: Office) -> Means:
    shell = outside.shell(settings)
    if isinstance(shell, Sandbox) and (problem := shell.problem()):
        logger.warning("skills cannot run commands: %s", problem)
        shell = None
    web, mailer = outside.web(settings), outside.mailer(settings)
    return Means(recollection=office.recollection, board=office.board, shell=shell, web=web, mailer=mailer)


def _options(settings: Settings, public_url: str) -> Options:
    return Options(
        public_url=public_url,
        cors_origins=settings.ibbot_cors_origins or (),
        trust_local=settings.ibbot_trust_local,
        model=settings.ibbot_model,
        max_history=settings.max_task_history,
        daily_requests=settings.ibbot_user_daily_requests,
        max_concurrent_tasks=settings.ibbot_max_concurrent_tasks,
        task_timeout=settings.task_timeout,
        directories={"tasks": settings.task_dir, "user_prefs": settings.user_prefs_dir, "skills": settings.skills_dir},
    )

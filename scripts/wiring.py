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
from domain.run import RUN
from domain.task import ANALYSIS
from handlers.accounts.identity import Identities
from handlers.accounts.logins import Logins
from handlers.attempt import WorkKind
from handlers.loops import repeat
from handlers.model.answers import Model
from handlers.outside.shell import Sandbox
from handlers.preferences.mirror import PreferenceMirror
from handlers.skills.library import SkillLibrary
from handlers.tasks import analysis, runner
from handlers.tasks.analysts import ModelAnalyst, RuleAnalyst
from handlers.tasks.by_model import ModelPerformer
from handlers.tasks.by_script import ScriptPerformer
from handlers.tasks.recollection import Recollection
from handlers.tools.tool import Means
from handlers.tools.toolbox import Toolbox
from handlers.tracker import Tracker
from handlers.worker import Worker
from scripts import outside
from scripts.settings import Settings
from scripts.skill_library import skill_library
from store.log import Log
from store.storage import Storage
from store.tails import Tails

ANALYSES_AT_ONCE = 100
FOLLOW_SECONDS = 1.0  # a search catches up first, so this only keeps that short

logger = logging.getLogger(__name__)


@asynccontextmanager
async def application(
    settings: Settings, storage: Storage, secret_key: str, public_url: str
) -> AsyncIterator[Litestar]:
    """The web application, with everything behind it running."""
    async with AsyncExitStack() as stack:
        log, skills = Log(storage), skill_library(settings)
        await stack.enter_async_context(log.running())
        tails = Tails(log)
        stack.enter_context(log.listening(tails.on_news))
        model = await _model(settings, stack)
        worker = Worker(log, _work(settings, log, model, skills, public_url))
        tracker = Tracker(log, worker, check_interval=settings.task_check_interval, lease=settings.ibbot_lease)
        identities = Identities(log, secret_key)
        services = Services(
            options=_options(settings, public_url),
            log=log,
            tails=tails,
            identities=identities,
            logins=Logins(log, identities, registration_is_open=settings.ibbot_registration),
            skills=skills,
            tracker=tracker,
            started=time.monotonic(),
        )
        app = create_app(services)
        await stack.enter_async_context(tracker.running())
        async with anyio.create_task_group() as chores:
            chores.start_soon(PreferenceMirror(log, settings.user_prefs_dir).run)
            chores.start_soon(repeat, log.catch_views_up, FOLLOW_SECONDS)
            yield app
            chores.cancel_scope.cancel()


async def _model(settings: Settings, stack: AsyncExitStack) -> Model | None:
    if not settings.ibbot_model:
        return None
    model = outside.model(settings)
    stack.push_async_callback(model.close)
    return model


def _work(
    settings: Settings, log: Log, model: Model | None, skills: SkillLibrary, public_url: str
) -> list[WorkKind[Any]]:
    analyst = ModelAnalyst(model) if model else RuleAnalyst()
    performer = ModelPerformer(model, Toolbox(_means(settings, log))) if model else ScriptPerformer()
    return [
        WorkKind(
            name=ANALYSIS,
            limit=max(ANALYSES_AT_ONCE, settings.ibbot_max_concurrent_tasks),
            timeout=settings.task_timeout,
            perform=analysis.Analysis(analyst, skills).perform,
            give_up=analysis.give_up,
        ),
        WorkKind(
            name=RUN,
            limit=settings.ibbot_max_concurrent_tasks,
            timeout=settings.task_timeout,
            perform=runner.Runner(performer, skills, settings.task_dir, public_url).perform,
            give_up=runner.give_up,
        ),
    ]


def _means(settings: Settings, log: Log) -> Means:
    shell = outside.shell(settings)
    if isinstance(shell, Sandbox) and (problem := shell.problem()):
        logger.warning("skills cannot run commands: %s", problem)
        shell = None
    return Means(
        recollection=Recollection(log), shell=shell, web=outside.web(settings), mailer=outside.mailer(settings)
    )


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

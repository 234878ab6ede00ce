"""The work on a run: brief it, or pick up where it stopped, and hand it to a model or to the skills' scripts."""

from pathlib import Path
from typing import Protocol

from domain.errors import Invalid, Refusal
from domain.run import QuestionAnswered, Run, RunFailed
from handlers.attempt import Attempt
from handlers.model.answers import ModelFailure
from handlers.skills.library import SkillLibrary
from handlers.skills.skill import Skill
from handlers.tasks.briefing import Briefing, brief, recall, skills_named
from handlers.tasks.commands import end_run, typed_addresses
from handlers.tasks.journal import Journal
from handlers.tools.tool import Scope
from handlers.tools.workspace import Workspace
from store.transaction import Transaction


class Performer(Protocol):
    name: str

    def tools_for(self, run: Run) -> tuple[str, ...]: ...

    async def perform(self, scope: Scope, briefing: Briefing, skills: list[Skill], journal: Journal) -> None:
        """Ends the run through the journal, or raises Invalid or ModelFailure to fail it."""


class Runner:
    def __init__(self, performer: Performer, library: SkillLibrary, task_dir: Path, public_url: str) -> None:
        self._performer = performer
        self._library = library
        self._task_dir = task_dir
        self._public_url = public_url

    async def perform(self, attempt: Attempt[Run]) -> None:
        try:
            await self._perform(attempt)
        except (Invalid, ModelFailure) as failure:
            calls = failure.calls if isinstance(failure, ModelFailure) else ()
            failed = RunFailed(failure.message(attempt.state.language), calls)
            await attempt.commit(lambda tx, run: end_run(tx, run, [failed]))

    def give_up(self, tx: Transaction, run: Run, reason: Refusal) -> None:
        end_run(tx, run, [RunFailed(reason.message(run.language))])

    async def _perform(self, attempt: Attempt[Run]) -> None:
        log, is_resumed = attempt.log, attempt.number > 1
        skills = skills_named(await self._library.current(), attempt.state.skills)
        history = await log.history(attempt.state.id) if is_resumed else []
        briefing = await log.consult(lambda storage: recall(storage, history)) if is_resumed else None
        briefing = briefing or await brief(
            attempt, skills, self._performer.name, self._performer.tools_for(attempt.state)
        )
        run = attempt.state
        workspace = Workspace(self._task_dir / run.id, run.files)
        journal = Journal(attempt, workspace, [record.event for record in history])
        if is_resumed or run.files:
            await journal.restore_files()
        scope = scope_of(journal, briefing, workspace, skills, files_url(self._public_url, run))
        await self._performer.perform(scope, briefing, skills, journal)


def scope_of(journal: Journal, briefing: Briefing, workspace: Workspace, skills: list[Skill], url: str) -> Scope:
    answers = [event.answer for event in journal.earlier if isinstance(event, QuestionAnswered)]
    return Scope(
        run=journal.run,
        brief=briefing.event,
        workspace=workspace,
        skill_folders=list(dict.fromkeys(skill.folder for skill in skills)),
        files_url=url,
        typed_addresses=frozenset((*journal.run.addresses, *typed_addresses(*answers))),
    )


def files_url(public_url: str, run: Run) -> str:
    return f"{public_url}/files/{run.id}/{run.link_secret}/"

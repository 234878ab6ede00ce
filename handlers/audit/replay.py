"""Running a run again through the real loop, from its recorded answers. Nothing is called, and nothing is kept.

The loop's decisions are made afresh and compared with the journal: which call comes next, whether it is allowed, what
it does to the files, and how the run ends. What came from outside is taken from the journal.
"""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from domain.errors import Invalid, NotFound
from domain.run import QuestionAnswered, Run, RunCancelled, RunFailed, ToolFinished
from domain.usage import RULES
from handlers.audit.recorded import (
    AnyOrigin,
    Diverged,
    Interrupted,
    MovedWorkspace,
    RecordedJournal,
    RecordedModel,
    RecordedToolbox,
)
from handlers.kanban.board import Board
from handlers.kanban.roster import DEFAULT_ROSTER
from handlers.model.answers import ModelFailure
from handlers.outside.mail import Mailer
from handlers.outside.shell import Shell
from handlers.skills.skill import Skill
from handlers.tasks.briefing import Briefing, recall
from handlers.tasks.by_model import ModelPerformer
from handlers.tasks.by_script import ScriptPerformer
from handlers.tasks.recollection import Recollection
from handlers.tasks.runner import Performer, scope_of
from handlers.tools.tool import Means
from handlers.tools.workspace import Workspace
from store.log import Log


async def replay(log: Log, run_id: str) -> int:
    """Gives the number of steps that matched. Raises Diverged at the first that does not."""
    history = await log.history(run_id)
    if not isinstance(log.storage.mapper.fold(None, history[:1]), Run):
        raise NotFound("task_not_found")
    briefing = await log.consult(lambda storage: recall(storage, history))
    if briefing is None:
        return 0
    begun = next(index for index, record in enumerate(history) if record.event is briefing.event) + 1
    run = log.storage.mapper.fold(None, history[:begun])
    assert isinstance(run, Run)
    with TemporaryDirectory() as folder:
        workspace = MovedWorkspace(Path(folder, "workspace"), run_id, history)
        journal = RecordedJournal(run, history[begun:], workspace, log)
        await journal.restore_files()
        with suppress(Interrupted):
            try:
                await _perform(log, briefing, journal, workspace)
            except (Invalid, ModelFailure) as failure:
                await journal.record(RunFailed(failure.message(run.language)))
    if left := [record for record in journal.remaining if not isinstance(record.event, RunFailed | RunCancelled)]:
        raise Diverged(left[0], "the end of the run")
    return len(journal.earlier)


async def _perform(log: Log, briefing: Briefing, journal: RecordedJournal, workspace: Workspace) -> None:
    recollection = Recollection(log)
    skills = [Skill(id=name, name=name, description="", folder=Path(), entry=Path()) for name in briefing.event.skills]
    # These are asked what they would do, never to do it.
    mailer = Mailer("smtp://replay.invalid", "nobody@replay.invalid")
    means = Means(
        recollection=recollection, board=Board(DEFAULT_ROSTER), shell=Shell(), web=AnyOrigin([]), mailer=mailer
    )
    performer: Performer = ModelPerformer(RecordedModel(journal), RecordedToolbox(means), recollection)
    if briefing.event.by == RULES:
        performer = ScriptPerformer()
        while isinstance(journal.peek(), ToolFinished):
            journal.accept()
        if {skill.id for skill in skills} != {getattr(event, "call_id", "") for event in journal.earlier}:
            raise Diverged(journal.remaining[0], "a script to run")
    while journal.run.is_active:
        await performer.perform(scope_of(journal, briefing, workspace, [], ""), briefing, skills, journal)
        if journal.run.question:
            if not isinstance(journal.peek(), QuestionAnswered):
                raise Diverged(journal.remaining[0], "a wait for the user's answer")
            journal.accept()

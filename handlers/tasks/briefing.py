"""The start of a run: gather what it may go on, and write that down. A resumed run reads it back, and sees the same."""

from collections.abc import Sequence

from msgspec import Struct

from domain.document import Document, document_id
from domain.errors import Invalid
from domain.events import Record
from domain.moments import Moment
from domain.run import Run, RunBriefed, SavedFile
from handlers.attempt import Attempt
from handlers.documents import keep_document
from handlers.skills.library import SkillSet
from handlers.skills.skill import Skill
from handlers.tasks.context import Context, Turn, context_of, turn_of
from handlers.tasks.journal import keep_files
from projections import tasks
from store.database import Database
from store.files import read_files
from store.storage import Storage
from store.transaction import Transaction

MAX_SKILL_CHARACTERS = 400_000


class Briefing(Struct, frozen=True):
    """A `run.briefed`, with the texts that it only names."""

    event: RunBriefed
    at: Moment
    skill_texts: dict[str, str]
    earlier: list[Turn]


def skills_named(installed: SkillSet, names: Sequence[str]) -> list[Skill]:
    """With all that they require."""
    skills = []
    for name in names:
        skill = installed.find(name)
        if skill is None or not skill.offered:
            raise Invalid("unknown_skill", skill=name)
        if skill.problem:
            raise Invalid("unusable_skill", skill=skill.id, problem=skill.problem)
        skills.append(skill)
    skills = installed.with_requirements(skills)
    if sum(len(skill.body) for skill in skills) > MAX_SKILL_CHARACTERS:
        raise Invalid("skills_too_long", limit=MAX_SKILL_CHARACTERS)
    return skills


async def brief(attempt: Attempt[Run], skills: Sequence[Skill], by: str, tools: tuple[str, ...]) -> Briefing:
    context, files, contents = await attempt.log.read(_gather, attempt.state)
    event = RunBriefed(
        by=by,
        skills={skill.id: document_id(skill.body) for skill in skills},
        tools=tools,
        profile=context.profile,
        earlier=tuple(turn.id for turn in context.earlier),
        files=files,
    )

    def decide(tx: Transaction, run: Run) -> None:
        for skill in skills:
            keep_document(tx, skill.body)
        tx.append(run, [event])
        keep_files(tx, run, contents)

    await attempt.commit(decide)
    return Briefing(event, attempt.state.updated_at, {skill.id: skill.body for skill in skills}, context.earlier)


def recall(storage: Storage, history: Sequence[Record]) -> Briefing | None:
    for record in history:
        if isinstance(event := record.event, RunBriefed):
            documents = {skill: storage.load(document) for skill, document in event.skills.items()}
            texts = {skill: document.text for skill, document in documents.items() if isinstance(document, Document)}
            return Briefing(event, record.at, texts, [turn_of(t) for t in tasks.turns_named(storage.db, event.earlier)])
    return None


def _gather(db: Database, run: Run) -> tuple[Context, dict[str, SavedFile], dict[str, bytes]]:
    if run.card:  # the other cards of its session are none of its business
        before = tasks.find_run(db, run.after) if run.after else None
    else:
        before = tasks.last_run_with_files(db, str(run.owner), run.s_id, run.first_position) if run.s_id else None
    if before is None:
        return context_of(db, run), {}, {}
    contents = read_files(db, before.id, {file.hash for file in before.files.values()})
    return context_of(db, run), {name: file for name, file in before.files.items() if file.hash in contents}, contents

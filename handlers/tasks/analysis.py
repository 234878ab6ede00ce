"""The work on a new request: analyse it, then start a run or record a preference."""

from collections.abc import Iterable
from contextlib import suppress

import anyio
from msgspec import UNSET
from msgspec.structs import replace

from domain.errors import Refusal
from domain.messages import say
from domain.preferences import CHAT, REQUEST, Preference, PreferencesUpdated, note
from domain.run import Liked, Profile
from domain.task import Intent, Task, TaskAnalysed, TaskCompleted, TaskDispatched, TaskFailed, TaskRecorded
from domain.text import clipped, one_line
from domain.usage import RULES, Calls
from handlers.attempt import Attempt
from handlers.model.answers import ModelFailure
from handlers.preferences.commands import preferences_of
from handlers.skills.library import SkillLibrary, SkillSet
from handlers.tasks import cues
from handlers.tasks.analysts import Analyst, Summary
from handlers.tasks.commands import start_run, typed_addresses
from handlers.tasks.context import NOTE_CHARACTERS, Context, context_of, instruction_for
from projections.tasks import ACTIVE_STATUSES
from store.transaction import Transaction

MAX_ITEMS = 10  # in any list that an analyst gives
DETAILS_CHARACTERS = 2000  # of what the user said; the task keeps it all
SETTLE_SECONDS = 0.1


class Analysis:
    def __init__(self, analyst: Analyst, library: SkillLibrary) -> None:
        self._analyst = analyst
        self._library = library

    async def perform(self, attempt: Attempt[Task]) -> None:
        try:
            if attempt.state.status == "analyzing":
                await self._analyse(attempt)
            if attempt.state.status == "recording_preference":
                summary, calls = await self._analyst.summary(attempt.state)
                await attempt.commit(lambda tx, task: _record(tx, task, summary, self._analyst.name, calls))
        except ModelFailure as failure:
            await attempt.record(TaskFailed(failure.message(attempt.state.language), failure.calls))

    def give_up(self, tx: Transaction, task: Task, reason: Refusal) -> None:
        tx.append(task, [TaskFailed(reason.message(task.language))])

    async def _analyse(self, attempt: Attempt[Task]) -> None:
        task, skills = attempt.state, await self._library.current()
        context = await attempt.log.read(context_of, task)
        if context.earlier and cues.is_revision(task.input):
            context = await _settled(attempt, context)
        claimed, calls = await self._analyst.intent(task, context, skills)
        if claimed.revises_earlier_result:
            context = await _settled(attempt, context)
        intent = _checked(claimed, task, context.profile, skills)

        def decide(tx: Transaction, task: Task) -> None:
            task = tx.append(task, [TaskAnalysed(intent, self._analyst.name, calls)])
            profile = _learn(tx, task, intent, context.profile)
            if intent.is_skill_task:
                _dispatch(tx, task, intent, replace(context, profile=profile))
            elif claimed.is_skill_task:  # for a skill that is not installed
                _record(tx, task, Summary(task.input, REQUEST), RULES, ())

        await attempt.commit(decide)


async def _settled(attempt: Attempt[Task], context: Context) -> Context:
    """A revision needs to know what the turns before it became. Other requests in a session wait for nothing."""
    while any(turn.status == "analyzing" for turn in context.earlier):
        await anyio.sleep(SETTLE_SECONDS)
        context = await attempt.log.read(context_of, attempt.state)
    return context


def _checked(claimed: Intent, task: Task, profile: Profile, skills: SkillSet) -> Intent:
    """Keeps only installed skills, and takes who the user is from the request, never from the analyst."""

    def installed(names: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(skill.id for name in names if (skill := skills.find(name)) and skill in skills.offered)

    named = installed(claimed.skill_names[:MAX_ITEMS]) if claimed.is_skill_task else {}
    wanted = named | installed(claimed.dependencies_identified[:MAX_ITEMS]) if named else {}
    needed = skills.with_requirements(skill for name in wanted if (skill := skills.find(name)))
    parameters = {key: value for key, value in claimed.required_parameters.items() if len(repr(value)) <= 1000}
    return replace(
        claimed,
        is_skill_task=bool(named),
        skill_names=tuple(named),
        dependencies_identified=tuple(skill.id for skill in needed if skill.id not in named),
        user_intent=clipped(claimed.user_intent, 1000),
        execution_plan=clipped(claimed.execution_plan, 2000),
        user_preferences_identified=_tidy(claimed.user_preferences_identified),
        special_requirements_identified=_tidy(claimed.special_requirements_identified),
        required_parameters=dict(list(parameters.items())[: 2 * MAX_ITEMS])
        | {
            "user_id": task.owner,
            "s_id": task.s_id,
            "email": cues.own_email(task.input) or profile.email,
            "address": cues.own_address(task.input) or profile.address,
        },
    )


def _learn(tx: Transaction, task: Task, intent: Intent, profile: Profile) -> Profile:
    """Stores what the request says of the user, and gives their profile with that in it."""
    preferences = preferences_of(tx, str(task.owner))
    email, address = cues.own_email(task.input), cues.own_address(task.input)
    if (email and email != preferences.email) or (address and address != preferences.address):
        preferences = tx.append(preferences, [PreferencesUpdated(email or UNSET, address or UNSET)])
    noticed = _noticed(tx, task, intent, profile) if intent.is_skill_task else []
    tx.append(preferences, note(noticed))
    summaries = {preference.summary for preference in noticed}
    notes = [
        *(n for n in profile.notes if n.summary not in summaries),
        *(Liked(p.summary, p.category) for p in noticed),
    ]
    return replace(profile, email=preferences.email, address=preferences.address, notes=tuple(notes))


def _noticed(tx: Transaction, task: Task, intent: Intent, profile: Profile) -> list[Preference]:
    """A model may echo what it was told of the user. That is noted again only if the user really said it again."""
    stated = {liking.summary: liking.category for liking in cues.likings(task.input)}
    known = {liked.summary for liked in profile.notes}
    usual_category = next(iter(stated.values()), "preference")
    return [
        _preference(tx, task, summary, stated.get(summary, usual_category))
        for summary in intent.user_preferences_identified
        if summary in stated or summary not in known
    ]


def _dispatch(tx: Transaction, task: Task, intent: Intent, context: Context) -> None:
    run_id = tx.new_id("rtagent")
    skills = intent.skill_names + intent.dependencies_identified
    instruction = instruction_for(task.input, intent.special_requirements_identified, context.profile)
    earlier_runs = [turn.run_id for turn in context.earlier if turn.run_id and turn.status in ACTIVE_STATUSES]
    tx.append(task, [TaskDispatched(run_id, instruction, skills)])
    start_run(
        tx,
        run_id,
        str(task.owner),
        instruction=instruction,
        request=task.input,
        addresses=typed_addresses(task.input),
        requirements=intent.special_requirements_identified,
        skills=skills,
        s_id=task.s_id,
        outward=task.outward,
        parent=task.id,
        after=earlier_runs[-1] if earlier_runs and intent.revises_earlier_result else None,
    )


def _record(tx: Transaction, task: Task, told: Summary, by: str, calls: Calls) -> None:
    summary = clipped(one_line(told.summary) or one_line(task.input), NOTE_CHARACTERS)
    category = one_line(told.category).lower().replace("(", "").replace(")", "")[:40] or "preference"
    score = 50
    with suppress(ValueError, TypeError, OverflowError):
        score = min(100, max(0, round(float(told.relevance_score))))
    noticed = [_preference(tx, task, summary, category)]
    if by == RULES and category not in (REQUEST, CHAT):  # rules give one summary for each liking, not one for all
        noticed += [_preference(tx, task, more.summary, more.category) for more in cues.likings(task.input)[1:]]
    tx.append(preferences_of(tx, str(task.owner)), note(noticed))
    kind = category if category in (REQUEST, CHAT) else "preference"
    reply = say(f"recorded_{kind}", task.language, summary="; ".join(p.summary for p in noticed))
    tx.append(task, [TaskRecorded(summary, category, score, by, calls), TaskCompleted(reply)])


def _preference(tx: Transaction, task: Task, summary: str, category: str) -> Preference:
    return Preference(summary, category, clipped(task.input, DETAILS_CHARACTERS), tx.now)


def _tidy(texts: Iterable[str]) -> tuple[str, ...]:
    lines = (clipped(one_line(text), NOTE_CHARACTERS) for text in texts)
    return tuple(dict.fromkeys(line for line in lines if line))[:MAX_ITEMS]

"""Two ways to understand a request: by a model, or by rules. Neither is trusted: the analysis checks what they say."""

from typing import Any, Protocol

import anyio
from msgspec import Struct

from domain.messages import say
from domain.preferences import CHAT, REQUEST
from domain.task import Intent, Task
from domain.text import Phrase, abridged, clipped, one_line
from domain.usage import RULES, Calls
from handlers.model.answers import Message, Model
from handlers.model.asking import ask_for
from handlers.prompts import prompt
from handlers.skills.library import SkillSet
from handlers.tasks import cues
from handlers.tasks.context import Context, profile_in_words, turns_in_words

SKILLS_IN_PROMPT = 40
DESCRIPTION_CHARACTERS = 400
REQUEST_CHARACTERS = 8000  # enough to tell what is wanted; the run gets it all


class Summary(Struct, frozen=True):
    summary: Phrase
    category: Phrase = "preference"
    relevance_score: Any = 50


class Analyst(Protocol):
    name: str

    async def intent(self, task: Task, context: Context, skills: SkillSet) -> tuple[Intent, Calls]: ...

    async def summary(self, task: Task) -> tuple[Summary, Calls]: ...


class ModelAnalyst:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def intent(self, task: Task, context: Context, skills: SkillSet) -> tuple[Intent, Calls]:
        listed = list(skills.offered)
        if len(listed) > SKILLS_IN_PROMPT:
            used = [skill for skill in listed if any(skill.id in turn.skills for turn in context.earlier)]
            likely = await anyio.to_thread.run_sync(lambda: skills.matcher.shortlist(task.input, SKILLS_IN_PROMPT))
            listed = list({skill.id: skill for skill in [*likely, *used]}.values())
        system = prompt(
            "handlers.tasks",
            "intent",
            skills="\n".join(f"- {s.id}: {clipped(one_line(s.description), DESCRIPTION_CHARACTERS)}" for s in listed),
            profile=profile_in_words(context.profile) or "(nothing)",
            earlier=turns_in_words(context.earlier) or "(nothing)",
        )
        return await ask_for(self._model, "intent", _messages(system, task), Intent)

    async def summary(self, task: Task) -> tuple[Summary, Calls]:
        return await ask_for(
            self._model, "preference", _messages(prompt("handlers.tasks", "preference"), task), Summary
        )


class RuleAnalyst:
    name = RULES

    async def intent(self, task: Task, context: Context, skills: SkillSet) -> tuple[Intent, Calls]:
        names = tuple(skill.id for skill in skills.matcher.match(task.input))
        previous = next((turn for turn in reversed(context.earlier) if turn.skills), None)
        revises = previous is not None and cues.is_revision(task.input)
        if previous and revises and not names:
            names = previous.skills[:1]
        intent = Intent(
            is_skill_task=bool(names),
            skill_names=names,
            user_intent=task.input,
            user_preferences_identified=tuple(liking.summary for liking in cues.likings(task.input)),
            special_requirements_identified=tuple(cues.requirements(task.input)) if names else (),
            execution_plan=say("plan", task.language, skills=" → ".join(names)) if names else "",
            revises_earlier_result=revises,
        )
        return intent, ()

    async def summary(self, task: Task) -> tuple[Summary, Calls]:
        if likings := cues.likings(task.input):
            return Summary(likings[0].summary, likings[0].category, 80), ()
        if cues.own_email(task.input) or cues.own_address(task.input):
            return Summary(task.input, "profile", 80), ()
        return (
            Summary(task.input, CHAT, 0) if cues.is_small_talk(task.input) else Summary(task.input, REQUEST, 30)
        ), ()


def _messages(system: str, task: Task) -> list[Message]:
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": abridged(task.input, REQUEST_CHARACTERS)},
    ]

"""The run loop: the model calls tools until it answers with text."""

import re

from domain.errors import Invalid
from domain.events import Event
from domain.run import ModelAnswered, Run, RunCompleted, ToolCall
from domain.text import MAX_TEXT, abridged
from handlers.model.answers import Answer, Model
from handlers.model.asking import Malformed, ask
from handlers.prompts import prompt
from handlers.skills.skill import Skill, with_folder
from handlers.tasks.briefing import Briefing
from handlers.tasks.context import profile_in_words, turns_in_words
from handlers.tasks.journal import Journal
from handlers.tasks.recollection import Recollection
from handlers.tasks.transcript import Transcript
from handlers.tools.tool import Scope, declaration
from handlers.tools.toolbox import TOOLS, Toolbox

MAX_STEPS = 60
MAX_CALLS_IN_A_STEP = 32
LISTED_FILES = 100

_TOOL_NAME = "|".join(TOOLS)
_CALL_AS_TEXT = re.compile(
    rf"""</?(?:tool_calls?|function_calls?|function=|invoke\ name=|(?:{_TOOL_NAME})[\s>/])
    | \[TOOL_CALLS\] | <[|｜](?:tool.call|python_tag|DSML)
    | ["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?(?:{_TOOL_NAME})["']\s*,
    | ["']arguments["']\s*:\s*["']?\{{
    | \b(?:{_TOOL_NAME})\((?:\s*\w+\s*=|\s*["'{{]) | ^[ \t`\[]*(?:{_TOOL_NAME})\(\) | ^Action:\s*(?:{_TOOL_NAME})""",
    re.VERBOSE | re.MULTILINE,
)


class ModelPerformer:
    def __init__(self, model: Model, toolbox: Toolbox, recollection: Recollection) -> None:
        self._recollection = recollection
        self.name = model.name
        self._model = model
        self._toolbox = toolbox

    def tools_for(self, run: Run) -> tuple[str, ...]:
        return self._toolbox.offered_to(run)

    async def perform(self, scope: Scope, briefing: Briefing, skills: list[Skill], journal: Journal) -> None:
        persona, related = await self._recollection.background_of(scope.run)
        system = "\n\n".join([*persona, _system_prompt(scope, briefing, skills)])
        transcript = Transcript(system, "\n\n".join(filter(None, [scope.run.instruction, related])))
        events = journal.earlier
        while journal.run.is_active and not journal.run.question:
            for event in events:
                transcript.add(await self._toolbox.as_told(event))
            if call := transcript.next_call():
                events = await self._toolbox.use(call, scope, journal)
            else:
                events = await self._think(transcript, scope)
                await journal.record(*events)

    async def _think(self, transcript: Transcript, scope: Scope) -> list[Event]:
        if len(transcript.steps) >= MAX_STEPS:
            raise Invalid("too_many_steps", limit=MAX_STEPS)
        declared = [declaration(TOOLS[name]) for name in scope.brief.tools]
        answer, calls = await ask(self._model, scope.run.purpose, transcript.messages(), _usable, tools=declared)
        answered = ModelAnswered(
            answer.content, transcript.with_sound_ids(_without_repeats(answer)), answer.reasoning, calls
        )
        return [answered] if answered.tool_calls else [answered, RunCompleted(abridged(answer.content, MAX_TEXT))]


def _without_repeats(answer: Answer) -> list[ToolCall]:
    """Some providers send one call twice. That must not send one mail twice."""
    calls: dict[object, ToolCall] = {}
    for number, call in enumerate(answer.tool_calls):
        is_outward = call.name in TOOLS and TOOLS[call.name].is_outward
        calls.setdefault((call.name, call.arguments) if is_outward else number, call)
    return list(calls.values())


def _usable(answer: Answer) -> Answer:
    if answer.was_cut_off:
        raise Malformed("it was cut off at the length limit; work in smaller steps")
    if len(answer.tool_calls) > MAX_CALLS_IN_A_STEP:
        raise Malformed(f"it makes more than {MAX_CALLS_IN_A_STEP} tool calls at once")
    if not answer.tool_calls and not answer.content:
        raise Malformed("it is empty")
    if not answer.tool_calls and _CALL_AS_TEXT.search(answer.content):
        raise Malformed("it writes a tool call as text, which does nothing; use the tool-calling interface")
    return answer


def _system_prompt(scope: Scope, briefing: Briefing, skills: list[Skill]) -> str:
    folders, texts = {skill.id: str(skill.folder) for skill in skills}, []
    for name, text in briefing.skill_texts.items():
        folder = folders.get(name, "")
        texts.append(prompt("handlers.tasks", "skill", id=name, folder=folder, text=with_folder(text, folder)))
    return prompt(
        "handlers.tasks",
        "run",
        files_url=scope.files_url,
        now=briefing.at,
        files="\n".join(list(briefing.event.files)[:LISTED_FILES]) or "(none)",
        profile=profile_in_words(briefing.event.profile) or "(nothing)",
        earlier=turns_in_words(briefing.earlier) or "(nothing)",
        skills="\n\n".join(texts),
    )

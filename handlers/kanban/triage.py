"""Two ways to decide what to do with a card: by a model, or by rules."""

from typing import Protocol

from msgspec import Struct

from domain.card_events import Action
from domain.messages import say
from domain.text import Phrases, clipped, one_line
from domain.usage import RULES, Calls
from handlers.kanban.persona import Persona, skills_of
from handlers.kanban.roster import Roster
from handlers.model.answers import Model
from handlers.model.asking import ask_for
from handlers.prompts import prompt
from handlers.skills.skill import Skill
from projections.dossier import Dossier

CARD_CHARACTERS = 8000
SKILLS_IN_PROMPT = 40

_ACTIONS = {
    "assigned": ("execute", "ask", "reassign"),
    "commented": ("reply", "ignore"),
    "blocked": ("execute", "ask", "reassign", "reply", "ignore"),
}


class Verdict(Struct, frozen=True):
    action: Action
    comment: str = ""
    assignee: str | None = None
    skills: Phrases = ()
    keywords: Phrases = ()


class Case(Struct, frozen=True):
    dossier: Dossier
    persona: Persona
    is_open: bool  # for work, and not only for a reply
    related: str  # its parents' results, and what a search found


class Triager(Protocol):
    name: str

    async def decide(self, case: Case) -> tuple[Verdict, Calls]: ...


class ModelTriager:
    def __init__(self, model: Model, roster: Roster) -> None:
        self.name = model.name
        self._model = model
        self._roster = roster

    async def decide(self, case: Case) -> tuple[Verdict, Calls]:
        persona, me = case.persona, case.persona.agent
        situation = _situation(case)
        system = prompt(
            "handlers.kanban",
            "triage",
            name=me.name,
            description=me.description,
            persona=f"{persona.soul}\n\n{persona.workflow}".strip(),
            skills=_listed({skill.id: skill.description for skill in _skills_to_list(case)}),
            others=_listed({name: a.description for name, a in self._roster.agents.items() if name != me.name}),
            situation=prompt("handlers.kanban", situation),
            actions=" or ".join(f'"{action}"' for action in _ACTIONS[situation]),
        )
        card = "\n\n".join(filter(None, [case.dossier.in_words(CARD_CHARACTERS), case.related]))
        messages = [{"role": "system", "content": system}, {"role": "user", "content": card}]
        return await ask_for(self._model, "triage", messages, Verdict)


class RuleTriager:
    name = RULES

    def __init__(self, roster: Roster) -> None:
        self._roster = roster

    async def decide(self, case: Case) -> tuple[Verdict, Calls]:
        if not case.is_open:
            return Verdict("ignore"), ()
        persona, language = case.persona, case.dossier.card.language
        asked = persona.installed.matcher.match(case.dossier.request)
        names = tuple(skill.id for skill in asked)
        if asked and all(skill in persona.skills for skill in asked):
            return Verdict("execute", skills=names), ()
        for agent in self._roster.agents.values():
            if asked and all(skill in skills_of(agent, persona.installed) for skill in asked):
                return Verdict("reassign", say("needs_other_skill", language, skills=", ".join(names)), agent.name), ()
        if mine := tuple(skill.id for skill in asked if skill in persona.skills):
            return Verdict("ask", say("needs_splitting", language, mine=", ".join(mine), skills=", ".join(names))), ()
        known = ", ".join(skill.id for skill in persona.skills[:10]) or "-"
        return Verdict("ask", say("card_unclear_to_rules", language, skills=known)), ()


def _situation(case: Case) -> str:
    """The name of its prompt."""
    if not case.is_open:
        return "commented"
    return "blocked" if case.dossier.card.status == "blocked" else "assigned"


def _skills_to_list(case: Case) -> list[Skill]:
    own = case.persona.skills
    if len(own) <= SKILLS_IN_PROMPT:
        return own
    likeliest = case.persona.installed.matcher.shortlist(case.dossier.request, SKILLS_IN_PROMPT)
    return [skill for skill in likeliest if skill in own]


def _listed(descriptions: dict[str, str]) -> str:
    return "\n".join(f"- {name}: {clipped(one_line(text), 400)}" for name, text in descriptions.items()) or "(none)"

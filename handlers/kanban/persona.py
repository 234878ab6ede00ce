"""What an agent brings to its work: its soul, its skills, and the handler's skill."""

import anyio
from msgspec import Struct

from domain.errors import Invalid
from domain.text import storable
from handlers.kanban.roster import Agent
from handlers.skills.library import SkillLibrary, SkillSet
from handlers.skills.skill import Skill

HANDLER = "kanban-handler"  # the skill's name, and the session's
SKILLS_BY_DEFAULT = 3


class Persona(Struct, frozen=True):
    agent: Agent
    soul: str
    workflow: str
    skills: list[Skill]
    installed: SkillSet

    def skills_asked_by(self, text: str) -> list[Skill]:
        return [skill for skill in self.installed.matcher.match(text) if skill in self.skills]

    def skills_for(self, text: str) -> list[Skill]:
        """When nobody has chosen: those that the text asks for, or all of them if they are few."""
        return self.skills_asked_by(text) or (self.skills if len(self.skills) <= SKILLS_BY_DEFAULT else [])


async def persona_of(agent: Agent, library: SkillLibrary) -> Persona:
    """Read afresh each time, so that an edit needs no restart."""
    installed = await library.current()
    handler = installed.find(f"{HANDLER}.md") or installed.find(HANDLER)  # an operator's flat copy wins too
    if handler is None or handler.problem:
        raise Invalid("unusable_skill", skill=HANDLER, problem=handler.problem if handler else "it is missing")
    try:
        soul = storable(await anyio.Path(agent.soul).read_text("utf-8-sig")) if agent.soul else ""
    except (OSError, UnicodeDecodeError):
        raise Invalid("unreadable_soul", agent=agent.name) from None
    return Persona(agent, soul.strip(), handler.body, skills_of(agent, installed), installed)


def skills_of(agent: Agent, installed: SkillSet) -> list[Skill]:
    if agent.skills is None:
        return [] if agent.external else list(installed.offered)
    return [skill for name in agent.skills if (skill := installed.find(name)) and skill.offered and not skill.problem]

"""`ibbot skills`."""

import sys
from argparse import Namespace

from domain.text import clipped, one_line
from handlers.skills.skill import Skill
from scripts.settings import Settings
from scripts.skill_library import skill_library


def run(arguments: Namespace, settings: Settings) -> None:
    missing = "" if settings.skills_dir.is_dir() else ", which does not exist"
    print(f"The bundled skills, and those in {settings.skills_dir}{missing}:", file=sys.stderr)
    skills = skill_library(settings).scan().all
    width = max((len(skill.id) for skill in skills), default=0)
    for skill in skills:
        print(f"{skill.id:<{width}}  {_verdict(skill, settings)}")


def _verdict(skill: Skill, settings: Settings) -> str:
    if skill.problem:
        return f"not usable: {skill.problem}"
    if not skill.offered:
        state = "usable, not offered to requests"
    elif not (skill.entry or settings.ibbot_model):
        state = "usable, needs a model"
    else:
        state = "usable"
    return f"{state}: {clipped(one_line(skill.description), 60)}"

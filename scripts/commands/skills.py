"""`ibbot skills`."""

import sys
from argparse import Namespace

from domain.text import clipped, one_line
from scripts.settings import Settings
from scripts.skill_library import skill_library


def run(arguments: Namespace, settings: Settings) -> None:
    missing = "" if settings.skills_dir.is_dir() else ", which does not exist"
    print(f"The bundled skills, and those in {settings.skills_dir}{missing}:", file=sys.stderr)
    skills = skill_library(settings).scan().all
    width = max((len(skill.id) for skill in skills), default=0)
    for skill in skills:
        if skill.problem:
            verdict = f"not usable: {skill.problem}"
        else:
            notes = [] if skill.offered else ["not offered to requests"]
            notes += [] if skill.entry or settings.ibbot_model or not skill.offered else ["needs a model"]
            verdict = f"{', '.join(['usable', *notes])}: {clipped(one_line(skill.description), 60)}"
        print(f"{skill.id:<{width}}  {verdict}")

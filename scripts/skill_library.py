"""Where skills are found."""

from pathlib import Path

from handlers.skills.library import SkillLibrary
from scripts.settings import Settings

BUNDLED = Path(__file__).resolve().parents[1] / "skills"


def skill_library(settings: Settings) -> SkillLibrary:
    return SkillLibrary(BUNDLED, settings.skills_dir)

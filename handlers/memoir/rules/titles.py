"""A chapter's title."""

from collections.abc import Sequence

from domain.life import STAGES, Stage
from domain.text import Language


def title_for(stage: Stage, passages: Sequence[str], language: Language) -> str:
    chinese = ("童年往事", "求学时光", "工作的岁月", "我的家", "心里的话")
    return chinese[STAGES.index(stage)] if language == "zh" else stage.title()

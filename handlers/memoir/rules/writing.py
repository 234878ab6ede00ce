"""From what the narrator said to passages for the book."""

from domain.life import Draft, Question, Stage, Subject
from domain.text import Language


def drafts(text: str, language: Language, asked: Question | None, stage: Stage) -> list[Draft]:
    if declines(text) or not text.strip():
        return []
    subject = asked.subject if asked else None
    prose = as_prose(text, language, subject)
    return [Draft(subject.stage if subject else stage, prose, subject.slot if subject else None, text[:30])]


def as_prose(text: str, language: Language, subject: Subject | None) -> str:
    text = text.strip()
    return text + {"zh": "。", "en": "."}[language] if text[-1:].isalnum() else text


def declines(text: str) -> bool:
    return text.strip("。.! ").lower() in ("跳过", "不想说这个", "记不清了", "i'd rather not", "next question", "skip")

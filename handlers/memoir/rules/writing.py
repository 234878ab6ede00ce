"""From what the narrator said to passages for the book, in their own words."""

import re

from domain.life import Draft, Question, Stage, Subject
from domain.text import Language, one_line
from handlers.memoir.rules.bank import TOPICS, Wording, entry_of
from handlers.memoir.rules.cues import FAIR, STRONG, weigh
from handlers.memoir.rules.frames import closed, framed, is_name, less_its_helper
from handlers.memoir.rules.placing import Part, place
from handlers.memoir.rules.speech import Heard, clauses, denials, hear, sentences

_LONGEST_SNIPPET = {"zh": 30, "en": 80}
_LONGEST_REFUSAL = 300  # so that the check is cheap enough for the write lock
_BY_THE_WAY = re.compile(r"^(?:[哦哎]?对了[，,]|by the way, |oh, )(?=\w)", re.IGNORECASE)
_DENIED_SUBJECTS = {
    "partner": Subject("family", "partner"),
    "children": Subject("family", "children"),
    "school": Subject("education", "school"),
    "work": Subject("career", "first_job"),
}


def drafts(text: str, language: Language, asked: Question | None, stage: Stage) -> list[Draft]:
    heard = hear(text)
    if asked is None:
        return [_draft(part, language) for part in place(heard.told, None, stage)]
    subject = asked.subject
    entry = entry_of(asked)
    parts = _parts(heard.told, language, subject, is_follow_up=entry is not None and entry.kind == "follows")
    answer = parts.pop(0).text if parts and (parts[0].stage, parts[0].slot) == (subject.stage, subject.slot) else ""
    if prose := _answer_as_prose(answer, heard, language, asked):
        parts.insert(0, Part(subject.stage, subject.slot, prose))
    return [_draft(part, language) for part in parts]


def as_prose(text: str, language: Language, subject: Subject | None) -> str:
    """For a question that is not from the bank. Empty if nothing is told: a bare yes cannot be framed unseen."""
    told = hear(text).told
    is_sentence = language == "zh" and len(told) > 12
    return framed(told, language, TOPICS[subject][language] if subject in TOPICS and not is_sentence else "")


def is_a_story(text: str, language: Language) -> bool:
    """Too long, and too plainly about a life, to be small talk."""
    told = hear(text).told
    return len(told) > _LONGEST_SNIPPET[language] and max(weigh(told).stages.values()) >= STRONG


def declines(text: str) -> bool:
    """The whole message only skips, refuses or does not remember."""
    if len(text) > _LONGEST_REFUSAL:
        return False
    heard = hear(text)
    return heard.is_refusal and heard.verdict != "yes"


def passes_over(text: str, asked: Question) -> bool:
    """A bare "nothing" gives no passage, so unless it counts as a skip, its stage is never covered."""
    entry = entry_of(asked)
    if entry and entry.kind == "opens" and not entry.zh.no and len(text) <= _LONGEST_REFUSAL:
        heard = hear(text)
        if heard.verdict == "no" and not heard.told:
            return True
    return declines(text)


def _parts(told: str, language: Language, asked: Subject, is_follow_up: bool) -> list[Part]:
    """A bare name is an answer, whichever stage it suggests: 奶奶 may be who shaped a whole life."""
    words = told.rstrip("。.！! ")
    if words and len(clauses(words)) == 1 and is_name(words, language):
        is_bare = len(words) <= 6 if language == "zh" else len(words.split()) <= 4
        is_described = re.search(r"的[^的]{1,5}$|^(?:an?|the) ", words, re.IGNORECASE) and len(words.split()) <= 7
        if is_bare or max(weigh(words).stages.values()) < (STRONG if is_described else FAIR):
            return [Part(asked.stage, asked.slot, told)]
    deed = less_its_helper(words) if is_follow_up and len(clauses(words)) == 1 else words
    if deed != words and max(weigh(deed).stages.values()) < FAIR:
        return [Part(asked.stage, asked.slot, told)]
    return place(told, asked, asked.stage)


def _answer_as_prose(answer: str, heard: Heard, language: Language, asked: Question) -> str:
    entry = entry_of(asked)
    wording = entry.wording(language) if entry else Wording(asked.text)
    verdict = ""
    if heard.verdict and not heard.is_refusal:  # "No, I'd rather not" refuses the question; it does not answer it
        verdict = wording.yes if heard.verdict == "yes" else wording.no
    if not answer:
        # A yes that opens a story about something else may be only a way of starting to speak.
        is_doubtful = bool(heard.told) and heard.verdict == "yes"
        return "" if is_doubtful or denials(heard.told) else closed(verdict, language)
    if denials(answer):
        return closed(f"我{answer}" if answer.startswith("没") else answer, language)
    # "No, not until we married in 1980" must not be written down as never.
    if verdict and heard.verdict == "no" and weigh(answer).slots.get(asked.subject, 0) < STRONG:
        return closed(verdict, language) + (" " if language == "en" else "") + closed(answer, language)
    topic = wording.topic or TOPICS.get(asked.subject, {}).get(language, "")
    return framed(answer.strip(), language, topic, wording.frame, entry.takes if entry else "name")


def _draft(part: Part, language: Language) -> Draft:
    text = closed(_BY_THE_WAY.sub("", part.text.strip()), language)
    slot, summary = part.slot, sentences(text)[0]
    # The interviewer reads the snippets, and must go on knowing what the narrator never had.
    for sentence in sentences(text):
        for subject in (_DENIED_SUBJECTS[name] for name in sorted(denials(sentence))):
            if subject.stage == part.stage:
                slot, summary = subject.slot, sentence
    return Draft(part.stage, text, slot, _snippet(summary, language))


def _snippet(sentence: str, language: Language) -> str:
    words, limit = one_line(sentence).rstrip("。."), _LONGEST_SNIPPET[language]
    if len(words) <= limit:
        return words
    pause = words.rfind("，" if language == "zh" else " ", limit // 3, limit)
    return words[: pause if pause > 0 else limit] + "…"

"""The interviewer's next turn."""

from domain.life import SLOTS, Question, Subject
from handlers.memoir.situation import Situation, Turn

_ASK = {"zh": "关于{}，您还记得些什么？", "en": "What do you remember about {}?"}


def next_turn(situation: Situation) -> Turn:
    every = [Subject(stage, slot) for stage, slots in SLOTS.items() for slot in slots]
    for subject in (*situation.wanted, *every):
        name = f"{subject.stage}.{subject.slot}"
        if name not in situation.asked_ids and subject not in situation.skipped:
            text = _ASK[situation.language].format(name)
            return Turn((text,), Question(subject, text, name))
    return Turn((_ASK[situation.language].format("..."),), None)

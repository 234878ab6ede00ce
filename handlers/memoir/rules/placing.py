"""Where in the book each part of a message belongs."""

from msgspec import Struct

from domain.life import SLOTS, STAGES, Stage, Subject
from handlers.memoir.rules.cues import DATES, FAINT, FAIR, STRONG, Evidence, weigh
from handlers.memoir.rules.data import patterns
from handlers.memoir.rules.speech import continues, sentences

_REPLIES = patterns("reply")
_QUESTION_PULL = 1.25  # more than one faint cue, less than a fair one
_STAGE_PULL = 0.25  # only breaks a tie
_OWN_CUE_GAIN = 1.5  # a word that fits the question counts for more than one that does not
_ANY_STORY_FITS = ("turning_event", "achievement", "hardship", "influence", "regret", "advice")


class Part(Struct):
    stage: Stage
    slot: str | None
    text: str


def place(text: str, asked: Subject | None, stage: Stage) -> list[Part]:
    """One part, unless a later sentence clearly turns to something else."""
    parts: list[Part] = []
    for run in _runs(text, asked):
        evidence = weigh(run)
        # The question pulls on the answer, and no longer once the narrator has moved on.
        question = asked if not parts else None
        found = _stage_of(run, evidence, question, parts[-1].stage if parts else stage)
        slot = _slot_of(evidence, found, question)
        if parts and (parts[-1].stage, parts[-1].slot) == (found, slot):
            parts[-1].text += run
        else:
            parts.append(Part(found, slot, run))
    return parts


def subjects_in(text: str) -> set[Subject]:
    """Every slot that the text clearly speaks of, wherever it is placed."""
    return {subject for subject, weight in weigh(text).slots.items() if weight >= DATES}


def _runs(text: str, asked: Subject | None) -> list[str]:
    runs: list[list[str]] = []
    topic: Evidence | None = None
    for sentence in sentences(text):
        evidence = weigh(sentence)
        is_clear = max(evidence.stages.values()) >= STRONG
        if not runs or (topic and is_clear and not continues(sentence) and _turns(topic, evidence)):
            runs.append([])
            topic = None
        runs[-1].append(sentence)
        if topic is None and max(evidence.stages.values()) >= FAIR:
            topic = evidence
        elif topic is None and asked:
            # With no cue of its own, the first sentence is about what was asked.
            topic = Evidence({each: FAIR if each == asked.stage else 0 for each in STAGES}, {})
    return ["".join(run) for run in runs]


def _turns(before: Evidence, now: Evidence) -> bool:
    old, new = (max(STAGES, key=each.stages.__getitem__) for each in (before, now))
    if old != new:
        return now.stages[new] - now.stages[old] >= (STRONG if before.stages[new] < FAIR else DATES)
    old_slot, new_slot = _slot_of(before, old, None), _slot_of(now, new, None)
    if old_slot is None or new_slot is None:
        return False
    return Subject(old, old_slot) not in now.slots and now.slots[Subject(new, new_slot)] >= DATES


def _stage_of(text: str, evidence: Evidence, asked: Subject | None, current: Stage) -> Stage:
    weights = dict(evidence.stages)
    if asked is None:
        weights[current] += _STAGE_PULL
    else:
        weights[asked.stage] = weights[asked.stage] * _OWN_CUE_GAIN + _QUESTION_PULL
        if len(text.split()) <= 4 and len(text) <= (24 if text.isascii() else 7):
            weights[asked.stage] += FAINT  # so few words are seldom a change of subject
        reply = _REPLIES.get(f"{asked.stage}.{asked.slot}")
        if reply and reply.search(text):
            weights[asked.stage] += DATES
    return max(STAGES, key=weights.__getitem__)


def _slot_of(evidence: Evidence, stage: Stage, asked: Subject | None) -> str | None:
    weights = {slot: evidence.slots.get(Subject(stage, slot), 0) for slot in SLOTS[stage]}
    best = max(weights, key=weights.__getitem__)
    if asked and asked.stage == stage:
        is_elsewhere = weights[best] >= DATES and not weights.get(asked.slot) and asked.slot not in _ANY_STORY_FITS
        return best if is_elsewhere else asked.slot
    return best if weights[best] >= FAIR else None

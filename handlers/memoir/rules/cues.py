"""Weighing a sentence's words for each stage and slot. The words are in `words/cues.toml`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct, convert

from domain.life import STAGES, Stage, Subject
from handlers.memoir.rules.data import load, patterns

DATES, STRONG, FAIR, FAINT = 5.0, 3.0, 2.0, 1.0
_WEIGHTS = {"dates": DATES, "strong": STRONG, "fair": FAIR, "faint": FAINT}
_AGE = patterns("age")
_TURNS = {convert(name.split("."), tuple[Stage, str]): turn for name, turn in patterns("turns").items()}
_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|[\u3400-\u9fff]|[，,。.；;]")
_BETWEEN_PHRASES = re.compile(r"[,\n]|(?<=[\u3400-\u9fff]) ")

Phrase = tuple[str, ...]


class Evidence(Struct, frozen=True):
    stages: dict[Stage, float]
    slots: dict[Subject, float]


def _tokens(text: str) -> Phrase:
    words = _TOKEN.findall(text.lower().replace("’", "'"))
    return tuple(word.removesuffix("'s").removesuffix("s") if len(word) > 3 else word for word in words)


def _read() -> dict[Phrase, list[tuple[Subject, float]]]:
    cues = defaultdict(list)
    file = load("words/cues")
    for stage in STAGES:
        for slot, lists in file[stage].items():
            for strength, phrases in lists.items():
                for phrase in filter(None, map(_tokens, _BETWEEN_PHRASES.split(phrases))):
                    cues[phrase].append((Subject(stage, slot), _WEIGHTS[strength]))
    return dict(cues)


_CUES = _read()
_BEGINNINGS = {phrase[:length] for phrase in _CUES for length in range(1, len(phrase) + 1)}


def is_cue(word: str) -> bool:
    return _tokens(word) in _CUES


def weigh(text: str) -> Evidence:
    by_stage: dict[Stage, list[float]] = {stage: [] for stage in STAGES}
    by_slot = defaultdict(list)
    for phrase in dict.fromkeys(_phrases(_tokens(text))):
        for subject, weight in _CUES[phrase]:
            by_stage[subject.stage].append(weight)
            if subject.slot != "any":
                by_slot[subject].append(weight)
    for (stage, slot), turn in _TURNS.items():
        if turn.search(text.lstrip()):
            by_stage[stage].append(FAIR)
            by_slot[Subject(stage, slot)].append(FAIR)
    if _AGE["child"].search(text):
        # Children start school, and the narrator's own children are small too.
        is_explained = max(by_stage["education"] + by_stage["family"], default=0) >= STRONG
        by_stage["childhood"].append(FAINT if is_explained else STRONG)
    elif _AGE["grown"].search(text) and DATES not in by_stage["childhood"]:
        by_stage["childhood"] = [weight / 3 for weight in by_stage["childhood"]]
    return Evidence(
        {stage: _total(weights) for stage, weights in by_stage.items()},
        {subject: _total(weights) for subject, weights in by_slot.items()},
    )


def _phrases(tokens: Phrase) -> Iterator[Phrase]:
    """Left to right, the longest at each place."""
    start = 0
    while start < len(tokens):
        end, longest = start + 1, 0
        while end <= len(tokens) and tokens[start:end] in _BEGINNINGS:
            if tokens[start:end] in _CUES:
                longest = end - start
            end += 1
        if longest:
            yield tokens[start : start + longest]
        start += longest or 1


def _total(weights: list[float]) -> float:
    """The best cue counts in full and the others by half, so that faint ones do not easily outvote it."""
    return (sum(weights) + max(weights, default=0)) / 2

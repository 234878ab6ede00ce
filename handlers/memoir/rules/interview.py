"""The interviewer's turn: a word about what was said, a bridge if the stage changes, and one question."""

from collections.abc import Sequence

from domain.life import Draft, Stage
from handlers.memoir.rules.bank import ENTRIES, entry_of
from handlers.memoir.rules.choosing import Chooser
from handlers.memoir.rules.data import load
from handlers.memoir.rules.frames import is_name
from handlers.memoir.rules.speech import Heard, hear, mood_of
from handlers.memoir.rules.writing import drafts
from handlers.memoir.situation import Situation, Turn

_REMARKS = load("words/remarks")
_ANSWERED_ASIDES = ("identity", "book", "other_question", "farewell", "unclear", "repeated")
_LONG_ANSWER = {"zh": 50, "en": 180}
_MOST_READ = 4000  # of one message; the writer reads all of it


def next_turn(situation: Situation) -> Turn:
    """When the bank runs out, the turn is an open invitation, with no `question`."""
    said = [text[:_MOST_READ] for text in situation.said]
    heard = [hear(text) for text in said]
    asides = {kind for each in heard for kind in each.asides}
    told = [draft for text in said for draft in drafts(text, situation.language, situation.last, situation.stage)]
    if "pause" in asides and situation.last and not told and not situation.was_skipped:
        return Turn((_remark(situation, "pause"),), situation.last)
    chooser = Chooser(situation, told, is_moving_on=situation.was_skipped or "skip" in asides)
    follow_up = chooser.follow_up()
    entry = follow_up or chooser.fresh()

    remarks = [_greeting(situation, asides), _acknowledgement(situation, heard, told, asides)]
    remarks += [_remark(situation, kind) for kind in _ANSWERED_ASIDES if kind in asides][:1]
    bridge = _bridge(situation, entry.subject.stage, told) if entry and not follow_up else ""
    question = entry.question(situation.language) if entry else None
    opening = ("" if situation.language == "zh" else " ").join(filter(None, remarks))
    asking = question.text if question else _remark(situation, "invitation")
    return Turn(tuple(filter(None, (opening, bridge, asking))), question)


def _greeting(situation: Situation, asides: set[str]) -> str:
    if situation.is_greeting_due:
        return _remark(situation, "welcome_back" if situation.turns or situation.snippets else "welcome")
    return _remark(situation, "hello") if "hello" in asides else ""


def _acknowledgement(situation: Situation, heard: Sequence[Heard], told: Sequence[Draft], asides: set[str]) -> str:
    words = "\n".join(each.told for each in heard).strip()
    mood = mood_of(words)
    if mood in ("grief", "hardship"):
        return _remark(situation, mood)
    if not told:
        if "forgot" in asides:
            return _remark(situation, "forgot")
        if situation.was_skipped or "skip" in asides:
            return _remark(situation, "skipped")
        if "thanks" in asides:
            return _remark(situation, "thanks")
        return _remark(situation, "nothing") if heard and asides <= {"filler"} and situation.last else ""
    if not words:
        return _remark(situation, "nothing")
    last = entry_of(situation.last)
    # An answer about a loss or a hard time is sad even when none of its words is.
    is_sombre = last is not None and (last.kind == "consoles" or last.subject.slot in ("hardship", "regret"))
    if is_sombre:
        return _remark(situation, "gentle")
    if told[-1].stage == "belief":
        return _remark(situation, "thought")
    if mood == "joy":
        return _remark(situation, "joy")
    name = words.rstrip("。.！!")
    if last and last.takes == "place" and name.isalpha() and len(name) <= 12 and _is_plain_name(name, situation):
        return _remark(situation, "echo").format(name)
    return _remark(situation, "long" if len(words) >= _LONG_ANSWER[situation.language] else "plain")


def _is_plain_name(name: str, situation: Situation) -> bool:
    return "我" not in name and is_name(name, situation.language)


def _bridge(situation: Situation, stage: Stage, told: Sequence[Draft]) -> str:
    before = told[-1].stage if told else situation.last.subject.stage if situation.last else None
    if before == stage:
        return ""
    asked = (ENTRIES.get(name) for name in situation.asked_ids)
    has_begun = any(entry and entry.kind == "opens" and entry.subject.stage == stage for entry in asked)
    return _pick(situation, _REMARKS[situation.language]["resume" if has_begun else "begin"][stage])


def _remark(situation: Situation, kind: str) -> str:
    return _pick(situation, _REMARKS[situation.language][kind])


def _pick(situation: Situation, choices: list[str]) -> str:
    """In rotation, passing over any that the narrator has just heard."""
    start = situation.turns % len(choices)
    rotated = choices[start:] + choices[:start]
    lately = "\n".join(text for role, text in situation.history if role != "user")
    return next((choice for choice in rotated if choice not in lately), rotated[0])

"""Making a sentence of a short answer. A frame says only what the question said, so it adds no fact."""

import re
from zlib import crc32

from domain.text import Language
from handlers.memoir.rules.bank import Takes
from handlers.memoir.rules.cues import is_cue
from handlers.memoir.rules.data import load, patterns
from handlers.memoir.rules.speech import clauses, sentences

_SHAPE = patterns("shape")
_FRAMES = load("words/frames")
_LONGEST_NAME = {"zh": 14, "en": 60}
_LONGEST_FRAGMENT = {"zh": 32, "en": 90}
_STOPS = " 。.！!，,；;~～"
_FIRST_WORD = re.compile(r"[A-Za-z]+")
_RELATIVE_CLAUSE = re.compile(
    r"^[^，,]+的(?=[^，,]+$)|(?<=\w) (?:who|that|which|when|where) .*|(?<=\w) (?:i|we) .*", re.I
)


def closed(text: str, language: Language) -> str:
    """With a capital and a full stop."""
    text = text.strip().rstrip("，,；;、 ")
    if text.rstrip("”」\"'’)）").endswith(tuple("。.！!？?…")) or not text:
        stop = ""
    else:
        stop = "。" if language == "zh" else "."
    return (text[:1].upper() + text[1:] if language == "en" else text) + stop


def framed(text: str, language: Language, topic: str, frame: str = "", takes: Takes = "name") -> str:
    """The answer as prose. Only its first sentence can need help: the others lean on that one."""
    first, *others = sentences(text) or [""]
    answer = first.strip().rstrip(_STOPS)
    if answer.endswith(("?", "？")) and is_name(answer[:-1], language):
        answer = answer[:-1] + ("吧" if language == "zh" else ", I think")  # "北京？" is a guess
    if not answer or len(answer) > _LONGEST_FRAGMENT[language] or answer.endswith(("?", "？")):
        return closed(text, language)
    sentence = (frame and _in_frame(answer, language, frame, takes)) or _introduced(answer, language, topic)
    if not sentence:
        return closed(text, language)
    return closed(closed(sentence, language) + "".join(others), language)


def is_name(answer: str, language: Language) -> bool:
    """A thing, a place or a person, with nothing said about it."""
    if len(answer) > _LONGEST_NAME[language]:
        return False
    if _SHAPE["people"].fullmatch(answer):
        return True
    if language == "zh" and ("，" in answer or "," in answer):
        return False
    head = _RELATIVE_CLAUSE.sub("", answer) if _can_have_relative_clause(answer, language) else answer
    return not _SHAPE["predicate"].search(head) and not _SHAPE["has_subject"].match(head)


def less_its_helper(answer: str) -> str:
    return _SHAPE["helper"].sub("", answer)


def _can_have_relative_clause(answer: str, language: Language) -> bool:
    if language == "zh":
        return not re.search("[是了很有]|^我们?的|喜欢|爱", answer)
    return re.match(r"(?:the|an?|my) ", answer, re.IGNORECASE) is not None


def _in_frame(answer: str, language: Language, frame: str, takes: Takes) -> str:
    if takes == "saying":
        return "" if re.match(r"我|I\b", answer) else frame.format(_lowered(answer))
    if language == "zh" and "，" in answer and takes != "count":
        # "北京，就在鼓楼后头": the first clause answers, and the rest goes on from it.
        head, rest = answer.split("，", 1)
        opening = _in_frame(head, language, frame, takes) if len(head) <= 8 else ""
        return opening and f"{opening}，{rest}"
    if doubt := _SHAPE["closing_hedge"].search(answer):
        sure = _in_frame(answer[: doubt.start()], language, frame, takes)
        return sure and sure + doubt[0]
    hedge = _SHAPE["hedge"].match(answer)
    filling = _filling(answer[hedge.end() :] if hedge else answer, language, takes)
    if not filling:
        return ""
    if not hedge:
        return frame.format(filling)
    if language == "en":
        return f"{frame.format(filling)}, {_lowered(hedge[0].strip())}"
    before, verb, after = frame.rpartition("是")
    return f"{before}{hedge[0].removesuffix('是')}是{after}".format(filling) if verb else ""


def _filling(answer: str, language: Language, takes: Takes) -> str:
    """The answer as it goes in a frame, or nothing if it is not of the sort that the frame takes."""
    if takes == "count":
        return _lowered(answer).lstrip("就有") if _SHAPE["count"].fullmatch(answer) else ""
    if _SHAPE["time"].fullmatch(answer):
        return _time(answer, language) if takes == "time" else ""
    if takes == "time":
        return ""
    return _chinese_filling(answer, takes) if language == "zh" else _english_filling(_lowered(answer), takes)


def _chinese_filling(answer: str, takes: Takes) -> str:
    if takes == "manner":
        way = re.fullmatch(r"是?(.{0,6}介绍|相亲|在.{1,8}?)(?:认识)?的?", answer)
        return way[1] if way else ""
    if takes == "activity" and re.match("[坐站蹲]?在", answer):
        return answer
    answer = _SHAPE["needless"].sub("", answer).rstrip("啊呀啦呗")
    if takes == "deed" and _SHAPE["deed"].fullmatch(answer):
        return answer
    if takes == "place":
        answer = re.sub(r"^就?[住是]?在|(?:长大|[念上读]的[书学]|[念上读])的?$", "", answer)
    return answer if answer and is_name(answer, "zh") else ""


def _english_filling(answer: str, takes: Takes) -> str:
    has_preposition = _SHAPE["preposition"].match(answer) is not None
    if not is_name(answer, "en"):
        return ""
    if takes == "place" and not has_preposition:
        if re.search(r"\b(?:school|academy|convent|st)\b", answer, re.IGNORECASE):
            return f"at {answer}"
        return f"on {answer}" if re.search(r"\b(?:farm|ranch|island|estate|coast)\b", answer) else f"in {answer}"
    if takes == "job" and not has_preposition and not _SHAPE["activity"].match(answer):
        if re.match(r"an? \w+$", answer):
            return f"as {answer}"
        return answer if " " in answer else ""
    if takes == "manner":
        return answer if has_preposition else ""
    if takes == "activity":
        return answer if has_preposition or _SHAPE["activity"].match(answer) else ""
    return answer


def _time(answer: str, language: Language) -> str:
    if language == "zh":
        return answer.lstrip("是在")
    answer = answer.lower()
    if answer.startswith(("in ", "at ", "age")):
        return answer
    return f"in {answer}" if re.search(r"\d{4}|\ds", answer) else f"when I was {answer}"


def _introduced(answer: str, language: Language, topic: str) -> str:
    """Led in by its topic, which is safe whatever the answer is; nothing if it can stand alone."""
    if not topic:
        return ""
    if _SHAPE["time"].fullmatch(answer) and re.search(r"[年岁]|\d{4}|old|age", answer):
        kind, answer = "time", _time(answer, language)
    elif (
        is_name(answer, language) and not _SHAPE["preposition"].match(answer) and not _SHAPE["count"].fullmatch(answer)
    ):
        kind = "name" if language == "zh" or re.match(r"(?:my|our|the|an?) |[A-Z]", _lowered(answer)) else "fragment"
    elif _SHAPE["leaning"].match(answer):
        kind = "clause"
    elif _SHAPE["standalone"].search(answer) or (language == "en" and _is_english_sentence(answer)):
        return ""
    else:
        kind = "fragment"
    choices: list[str] = _FRAMES[language][kind]
    return choices[crc32(answer.encode(errors="replace")) % len(choices)].format(topic=topic, answer=_lowered(answer))


def _is_english_sentence(answer: str) -> bool:
    verb = _SHAPE["predicate"].search(next(iter(clauses(answer)), ""))
    return verb is not None and (verb.start() > 0 or verb[0].lower() in ("there", "you"))


def _lowered(answer: str) -> str:
    """Fit for the middle of a sentence. A word that may be a name keeps its capital."""
    word = _FIRST_WORD.match(answer)
    if not word or not word[0].istitle() or word[0] == "I" or re.match(r"\.? [A-Z]", answer[word.end() :]):
        is_ordinary = word is not None and word[0] in ("In", "At", "On", "Near", "My", "The", "A", "With", "Through")
    else:
        is_proper = word[0] in _FRAMES["capitalised"]
        is_ordinary = not is_proper and bool(_SHAPE["common"].fullmatch(word[0]) or is_cue(word[0]))
    return answer[0].lower() + answer[1:] if is_ordinary else answer

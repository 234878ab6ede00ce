"""Groups words into clauses, and tells a clause that asks for something from one that denies, reports or wonders."""

from collections.abc import Iterator, Sequence

from handlers.skills.words import JOBS, Word

Clause = list[Word]

_LONGEST_CLAUSE = 60  # words
_BREAKS = ("stop", "pause", "then", "and")
_PREPOSITIONS = ("to", "means", "preposition")
_DICTATING = ("tell", "say", "remind")


def clauses(words: Sequence[Word]) -> Iterator[Clause]:
    """Each clause, without what is dictated in it: "write to Bob, tell him to build a shed" asks for no shed."""
    clause: Clause = []
    previous: list[Clause] = []
    joined = dictating = describing = False
    for index, word in enumerate([*words, Word("stop", "")]):
        if word.kind not in _BREAKS:
            turns_back_to_us = not clause and (word.kind in ("polite", "means") or word.action == "send")
            dictating = dictating and not (turns_back_to_us and words[index - 1].kind in _BREAKS)
            names_the_means = "means" in (word.kind, words[index - 1].kind)  # "tell him by phone"
            describing = describing or word.kind == "that"
            if not (dictating or describing) or (clause and names_the_means):
                clause.append(_read_modal(word, clause))
            dictating = dictating or word.action in _DICTATING
        if word.kind in (*_BREAKS, "question_mark") and clause:
            previous = _completed(clause[:_LONGEST_CLAUSE], previous if joined else [])
            yield from previous
            if word.text == ":" and any(each.action in JOBS for each in clause):
                return  # the rest is the text to work on
            # In "客户催得急，…" nobody is dictating.
            dictating = dictating and [each.kind for each in clause] != ["noun", "verb"]
            clause = []
        if word.kind in _BREAKS:
            joined, describing = word.kind == "and", False
        if word.kind in ("stop", "then", "question_mark"):
            dictating = describing = False


def _read_modal(word: Word, before: Clause) -> Word:
    if word.kind != "modal":
        return word
    return word._replace(kind="state" if before else "polite")


def _completed(clause: Clause, previous: list[Clause]) -> list[Clause]:
    """Fills in what "and" leaves out, as in "write and send a card" and "write a card and a poem"."""
    kinds = [word.kind for word in clause]
    is_only_a_noun = "verb" not in kinds and (kinds[0] == "article" or kinds == ["noun"])
    completed = []
    for before in previous[-2:]:
        verb = max((index for index, word in enumerate(before) if word.kind in ("verb", "want")), default=None)
        if verb is None:
            continue
        if kinds[0] == "verb" and before[-1].kind == "verb":
            completed += [before + clause[1:], before[:-1] + clause]
        elif kinds[0] == "verb" and before[0].kind in ("negation", "question"):
            completed.append([before[0], *clause])
        elif is_only_a_noun and not any(word.kind in _PREPOSITIONS for word in before[verb:]):
            completed.append(before[: verb + 1] + clause)
    return completed or [clause]


def is_question(clause: Clause) -> bool:
    """A real question, unlike "could you…?" or "write a piece about how…"."""
    kinds = [word.kind for word in clause]
    for index, word in enumerate(clause):
        if word.kind == "question":
            # Unpunctuated Chinese may run on into a request: "不知道怎么弄帮我做一个".
            runs_on = word.is_chinese and "polite" in kinds[index:]
            return not runs_on and not _is_in_a_description(clause, index)
    return kinds[-1] == "question_mark" and "polite" not in kinds and not _opens_with_an_order(clause)


def is_requested(clause: Clause, verb: int) -> bool:
    """Whether the verb at that place is something for us to do now."""
    following = clause[verb + 1].kind if verb + 1 < len(clause) else ""
    is_polite = any(word.kind == "polite" for word in clause[:verb])
    if following in ("negation", "possessive") or (following == "done" and not is_polite):
        return False
    is_called_off = clause[-1].kind == "negation" and not (is_polite and clause[-1].text == "不")  # "能做不" asks
    is_over = clause[-1].kind == "done" and following != "article" and len(clause) - verb <= 4 and not is_polite
    if is_called_off or is_over:
        return False
    return _is_addressed_to_us(clause, verb)


def _is_addressed_to_us(clause: Clause, verb: int) -> bool:
    """Reads back from the verb to the nearest "please" or "I want", or to the start."""
    is_wish = clause[verb].kind == "want"
    for index in range(verb - 1, -1, -1):
        word = clause[index]
        is_subject = index == 0 or clause[index - 1].kind not in (*_PREPOSITIONS, "polite", "fronting")
        if word.kind == "polite":
            return index == 0 or clause[index - 1].kind not in ("negation", "third")
        if word.kind in ("negation", "state") and _describes_a_noun(clause, index, verb):
            continue
        if word.kind == "negation" or (word.kind == "third" and is_subject):
            return False
        if is_wish:
            wish = clause[index + 1].text  # "my shop needs a…" is a request, "Bob needs to…" is not
            return not (word.kind == "noun" and (wish == "wants" or (wish == "needs" and index + 1 < verb)))
        if word.kind == "want":
            is_wish = True
        if word.kind == "state":
            return False
        if not is_wish and index == verb - 1 and is_subject and _is_narrated(clause, verb):
            return False
    return True


def _is_narrated(clause: Clause, verb: int) -> bool:
    """As in "we build…", "my cousin builds…", "我在做…" and "老板发通知"."""
    before, text = clause[verb - 1], clause[verb].text.partition("_")[0]
    if before.kind == "self" or before.text == "在":
        return True
    if text.isascii():
        return before.kind in ("noun", "verb") and text.endswith(("s", "ing")) and verb < len(clause) - 1
    # An order seldom has a subject, and usually says "one" or "to whom".
    kinds = [word.kind for word in clause]
    has_subject = before.kind == "noun" and set(kinds[:verb]) <= {"noun", "self"}
    is_bare = kinds[verb + 1 : verb + 2] == ["noun"] and "to" not in kinds
    return has_subject and is_bare and clause[verb].action in ("make", "build", "write", "send")


def _describes_a_noun(clause: Clause, index: int, verb: int) -> bool:
    """As the 没 of "给没来的人写…" does, and the 刚才 of "把刚才那个发…"."""
    is_inside_a_phrase = any(word.kind in (*_PREPOSITIONS, "fronting") for word in clause[:index])
    leads_to_a_noun = any(word.kind in ("possessive", "definite") for word in clause[index:verb])
    return clause[index].is_chinese and is_inside_a_phrase and leads_to_a_noun


def _is_in_a_description(clause: Clause, question: int) -> bool:
    kinds = [word.kind for word in clause[:question]]
    if clause[question].is_chinese:
        return "article" in kinds and any(word.kind == "possessive" for word in clause[question:-1])
    return "noun" in kinds and ("verb" in kinds or "want" in kinds or kinds[0] == "noun")


def _opens_with_an_order(clause: Clause) -> bool:
    return clause[0].kind in ("verb", "want") and clause[-1].text == "?" and not clause[0].text.endswith("ing")

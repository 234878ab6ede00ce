import random

import pytest

from domain.life import SLOTS, Subject
from handlers.memoir.rules.bank import BANK, ENTRIES
from handlers.memoir.rules.data import load
from handlers.memoir.rules.interview import next_turn
from handlers.memoir.situation import Situation

SUBJECTS = tuple(Subject(stage, slot) for stage, slots in SLOTS.items() for slot in slots)


def turn_after(asked_ids, *said, language="zh", skipped=frozenset()):
    """With a writer that has not caught up at all."""
    return next_turn(
        Situation(
            language=language,
            said=said,
            was_skipped=False,
            is_greeting_due=not asked_ids,
            last=ENTRIES[asked_ids[-1]].question(language) if asked_ids else None,
            stage="childhood",
            wanted=SUBJECTS,
            snippets={},
            skipped=skipped,
            asked_ids=tuple(asked_ids),
            turns=len(asked_ids),
        )
    )


def test_every_slot_has_openings_and_more():
    for subject in SUBJECTS:
        kinds = [entry.kind for entry in BANK[subject]]
        assert kinds.count("opens") >= 2
        assert {"follows", "deepens"} <= set(kinds)


def test_it_follows_a_wanderer_and_comes_back():
    away = turn_after(["childhood.place.where"], "我在纺织厂上班，三班倒")
    assert away.question.subject.stage == "career"
    back = turn_after(["childhood.place.where", away.question.id], "小刘")
    assert back.question.subject.stage == "childhood"
    assert "小时候" in back.messages[-2]


def test_a_death_is_met_with_sympathy():
    turn = turn_after(["childhood.people.closest"], "奶奶最疼我，可她在我八岁那年去世了")
    assert turn.messages[0] in load("words/remarks")["zh"]["grief"]
    assert ENTRIES[turn.question.id].kind == "consoles"


def test_it_says_that_it_is_a_program():
    assert "program" in turn_after(["childhood.place.where"], "Are you a real person?", language="en").messages[0]


@pytest.mark.parametrize(
    ("language", "denial", "answers"),
    [
        ("zh", "我一辈子没结过婚", ["北京", "你好", "我妈去世了", "我在厂里上班", "记不清了"]),
        ("en", "I never married", ["Leeds", "hello", "My father died", "I worked at the mill", "Why?"]),
    ],
)
def test_any_interview_keeps_its_manners_until_the_bank_runs_out(language, denial, answers):
    chance = random.Random(5)
    skipped = frozenset(chance.sample(SUBJECTS[:12], 3))
    asked, said = [], denial
    while True:
        turn = turn_after(asked, said, language=language, skipped=skipped)
        assert 1 <= len(turn.messages) <= 3
        assert sum(map("".join(turn.messages).count, "?？")) == 1
        if turn.question is None:
            break
        assert turn.question.id not in asked
        assert turn.question.subject not in skipped
        assert ENTRIES[turn.question.id].needs != "partner"
        asked.append(turn.question.id)
        said = chance.choice(answers)
    assert len(asked) > 40


def test_it_waits_for_a_narrator_who_steps_away():
    turn = turn_after(["childhood.place.where"], "等一下，我去吃个药")
    assert (turn.messages, turn.question.id) == (("不着急，我等着您。",), "childhood.place.where")

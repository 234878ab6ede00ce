import pytest

from domain.aggregate import claim
from domain.events import Record
from domain.run import RUN, ModelAnswered, Run, RunCancelled
from domain.work import StaleAttempt, WorkReleased

NOW = "2027-01-01T00:00:00.000Z"
LATER = "2027-01-01T00:00:09.000Z"


def after(state, *events):
    for event in events:
        state = state.apply(Record(state.version + 1, state.id, state.version + 1, NOW, "a", "u", "c", None, event))
    return state


def claimed(state, node="one", now=NOW):
    return after(state, *claim(state, RUN, node, now))


RUN_TO_DO = Run(id="run", owner="u")


def test_a_job_that_is_held_cannot_be_claimed():
    with pytest.raises(StaleAttempt):
        claimed(claimed(RUN_TO_DO), "two")


def test_a_new_claim_fences_out_the_old_one():
    run = claimed(after(claimed(RUN_TO_DO), WorkReleased(RUN, "lost")), "two")
    assert (run.is_held(RUN, 1), run.is_held(RUN, 2)) == (False, True)


def test_cancelling_moves_the_fence_and_leaves_nothing_to_claim():
    run = after(claimed(RUN_TO_DO), RunCancelled())
    assert not run.is_held(RUN, 1)
    with pytest.raises(StaleAttempt):
        claimed(run)


def test_a_job_that_backs_off_waits_for_its_time():
    run = after(claimed(RUN_TO_DO), WorkReleased(RUN, "raised", LATER))
    with pytest.raises(StaleAttempt):
        claimed(run)
    assert claimed(run, now=LATER).is_held(RUN, 2)


def test_only_tries_in_a_row_that_got_nowhere_count():
    run = claimed(after(claimed(RUN_TO_DO), WorkReleased(RUN, "lost")))
    assert run.claims[RUN].tries == 2
    assert claimed(after(run, WorkReleased(RUN, "handed over", counts_as_try=False))).claims[RUN].tries == 2
    assert after(run, ModelAnswered("", ())).claims[RUN].tries == 1

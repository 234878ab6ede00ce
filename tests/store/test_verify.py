import pytest

from store.chain import GENESIS, digest_of, hash_of
from store.recorder import EVENTS
from store.verify import BrokenChain, Verifier, links
from store.writer import Writer
from tests.support.commands import commit, set_metadata
from tests.support.server import Ibbot

MOVE = "UPDATE stored_events SET notification_id = {} WHERE notification_id = {}"


@pytest.fixture
def db(storage):
    commit(Writer(storage), *(set_metadata(f"user{number}", owes=100) for number in range(6)))
    return storage.db


def verify(db):
    verifier = Verifier()
    for link in links(db):
        verifier.take(link)
    return verifier.finish()


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        (["UPDATE stored_events SET state = substr(state, 2) WHERE notification_id = 3"], "event 3 .* changed"),
        (["UPDATE stored_events SET topic = 'task.failed' WHERE notification_id = 3"], "event 3 .* changed"),
        (["DELETE FROM stored_events WHERE notification_id = 3"], "event 3 is missing"),
        (["DELETE FROM stored_events WHERE notification_id = 1"], "event 1 is missing"),
        ([MOVE.format(99, 3), MOVE.format(3, 4), MOVE.format(4, 99)], "event 3 .* moved"),
        (["UPDATE stored_events SET state = '', salt = '' WHERE notification_id = 3"], "event 3 .* blanked"),
    ],
)
def test_it_names_the_first_bad_event(db, changes, found):
    assert verify(db) == db.head()
    for change in changes:
        db.query(change)
    with pytest.raises(BrokenChain, match=found):
        verify(db)


@pytest.mark.parametrize("kept", [5, 6], ids=["shortened", "rewritten"])
def test_only_a_head_noted_earlier_shows_a_log_that_was_made_again(db, database, tmp_path, kept):
    ibbot, noted, previous = Ibbot(tmp_path, database, IBBOT_DATA_DIR=tmp_path), db.head().hash.hex(), GENESIS.hash
    forged = list(links(db))[:kept]
    for link in forged:
        link.state = link.state.replace(b"100", b"0") if kept == 6 else link.state
        link.digest = digest_of(link.salt, link.state)
        link.hash = previous = hash_of(previous, link.notification_id, link.originator_id, 1, link.topic, link.digest)
    with db.locked():
        db.query("DELETE FROM stored_events")
        db.change(EVENTS, forged)
    assert [ibbot.command("verify", *more).returncode for more in ([], ["--head", noted])] == [0, 1]

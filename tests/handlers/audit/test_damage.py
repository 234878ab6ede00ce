"""The commands themselves, in this process, on a log that someone has changed."""

from argparse import Namespace
from hashlib import sha256
from pathlib import Path

import msgspec
import pytest

from scripts.commands import export, import_, verify
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import load_settings
from store.backup import End, EventLine, Header
from store.chain import GENESIS, digest_of, hash_of

FROZEN = Path(__file__).with_name("format-1.jsonl")


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IBBOT_DATABASE_URL", raising=False)
    monkeypatch.setenv("IBBOT_DATA_DIR", str(tmp_path / "data"))
    return load_settings()


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("DELETE FROM task_files", "event 65 .* a file that was removed"),
        ("UPDATE stored_events SET state = replace(state, 'skills', 'spills')", "event .* was changed"),
        ("UPDATE stored_events SET originator_version = 1.5 WHERE notification_id = 62", "event 62 .* changed"),
        ("UPDATE stored_events SET topic = CAST(topic AS BLOB) WHERE notification_id = 62", "event 62 .* changed"),
    ],
)
def test_verify_names_the_damage_and_an_export_of_it_replaces_no_good_one(settings, tmp_path, change, found):
    backup = tmp_path / "backup"
    backup.write_bytes(FROZEN.read_bytes())
    import_.run(Namespace(file=backup, unfinished="resume"), settings)
    with opened(settings) as storage:
        storage.db.query(change)
    with pytest.raises(Problem, match=found):
        verify.run(Namespace(head=None), settings)
    with pytest.raises(Problem, match=found):
        export.run(Namespace(file=backup), settings)
    assert backup.read_bytes() == FROZEN.read_bytes()


def test_the_head_of_an_empty_log_is_in_it(settings):
    with opened(settings, create=True):
        verify.run(Namespace(head=GENESIS.hash.hex()), settings)


@pytest.mark.parametrize("topic", ["task.invented_later", "task.requested", "erasure.done"])
def test_a_sound_chain_of_events_that_cannot_be_read_leaves_the_target_empty(settings, tmp_path, topic):
    state, salt, file = '{"schema":1,"data":{}}', bytes(16), tmp_path / "backup"
    digest = digest_of(salt, state.encode())
    head = hash_of(GENESIS.hash, 1, "ibbot_1", 1, topic, digest).hex()
    lines = [Header(1, 1, head, 0), EventLine(1, "ibbot_1", 1, topic, state, salt.hex(), digest.hex(), head)]
    body = msgspec.json.Encoder().encode_lines(lines)
    file.write_bytes(body + msgspec.json.encode(End(sha256(body).hexdigest())))
    with pytest.raises(Problem, match="was not imported"):
        import_.run(Namespace(file=file, unfinished=None), settings)
    assert not (tmp_path / "data").exists()

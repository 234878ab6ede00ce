"""What is stored must open in every later release, so these tests spell the format out for themselves."""

import json
import struct
from hashlib import sha256

import pytest
from msgspec.structs import replace

from domain.catalogue import AGGREGATES, EVENTS
from domain.erasure import Erasure, StreamsErased
from domain.events import Blank, Event
from domain.preferences import PreferencesUpdated
from scripts.database import SCHEMA
from store.mapper import RecordMapper, UnreadableLog
from store.recorder import EVENTS as STORED_EVENTS
from store.storage import VERSIONS, Version
from store.writer import Writer
from tests.support.commands import action, set_metadata


def test_the_envelope_and_data_are_plain_json(storage):
    Writer(storage).run(set_metadata("张三", 主题="深色"), cause := action())
    [(topic, state)] = storage.db.query("SELECT topic, state FROM stored_events")
    assert topic == "preferences.updated"
    assert "深色" in state.decode()
    assert json.loads(state) == {
        "schema": 1,
        "position": 1,
        "at": storage.page(0)[0].at,
        "actor": "account_test",
        "owner": "张三",
        "correlation_id": cause.correlation_id,
        "causation": None,
        "data": {"metadata": {"主题": "深色"}},
    }


def test_each_hash_is_as_the_docs_say(storage):
    writer = Writer(storage)
    for user in ("a", "b", "a"):
        writer.run(set_metadata(user, x=1), action())
    previous = bytes(32)
    for link in STORED_EVENTS.select(storage.db, "ORDER BY notification_id"):
        assert len(link.salt) == 16
        assert link.digest == sha256(link.salt + link.state).digest()
        texts = (link.notification_id, link.originator_id, link.originator_version, link.topic)
        parts = [b"ibbot-log-1", previous, *(str(text).encode() for text in texts), link.digest]
        previous = sha256(b"".join(struct.pack(">I", len(part)) + part for part in parts)).digest()
        assert link.hash == previous
    assert storage.db.head() == (3, previous)


def test_a_streams_id_says_nothing_of_its_owner(storage):
    assert "13800138000" not in Writer(storage).run(set_metadata("13800138000", x=1), action()).id


def test_an_erased_stream_has_no_state_and_takes_no_more_events(open_storage):
    storage = open_storage()
    late_writer = Writer(open_storage())
    state = late_writer.run(set_metadata("a", x=1), action())

    def erase(tx):
        tx.append(Erasure(id="erasure_1", owner=None), [StreamsErased((state.id,))])
        tx.also_write(
            lambda db: db.query("UPDATE stored_events SET state = ?, salt = ? WHERE notification_id = 1", b"", b"")
        )

    Writer(storage).run(erase, action())
    assert storage.load(state.id) is None
    assert storage.page(0)[0].event == Blank()
    with pytest.raises(RuntimeError):
        late_writer.run(lambda tx: tx.append(state, [PreferencesUpdated()]), action())


def test_a_newer_format_is_refused_by_name(open_storage):
    storage = open_storage()
    with storage.db.locked():
        storage.db.change(VERSIONS, [Version("log", 2)])
    with pytest.raises(UnreadableLog, match="format 2"):
        open_storage()


def test_every_event_has_its_own_topic_under_a_kind_of_stream():
    topics = [event.topic() for event in EVENTS]
    assert len(set(topics)) == len(topics)
    assert {topic.partition(".")[0] for topic in topics} == {"work", *(aggregate.kind for aggregate in AGGREGATES)}


def test_an_event_class_may_move_be_renamed_and_change_its_fields(open_storage):
    class SettingsChanged(Event, frozen=True, tag="preferences.updated"):
        schema = 2
        settings: dict

        @classmethod
        def upcast(cls, data, schema):
            return {"settings": data["metadata"]}

    Writer(open_storage()).run(set_metadata("a", x=1), action())
    assert open_storage(replace(SCHEMA, events=[SettingsChanged])).page(0)[0].event == SettingsChanged({"x": 1})


@pytest.mark.parametrize(("topic", "schema"), [("hologram.shown", 1), ("preferences.updated", 99)])
def test_an_event_from_a_newer_release_is_refused_by_name(topic, schema):
    with pytest.raises(UnreadableLog, match=topic):
        RecordMapper(AGGREGATES, EVENTS).to_record((1, "s", 1, topic, b'{"schema":%d,"data":{}}' % schema))

"""A connection cut in mid-commit: the writer looks the commit up, and never guesses."""

import random

import pytest

from domain.errors import OutcomeUnknown, Unavailable
from scripts.database import SCHEMA
from store import writer as writer_module
from store.rebuild import check
from store.storage import Storage
from store.writer import Writer
from tests.support.commands import commit, set_metadata
from tests.support.proxy import Proxy


@pytest.fixture
def proxied(postgres):
    url = postgres.new_database()
    with Proxy(postgres.port) as proxy:
        storage = Storage(url.replace(str(postgres.port), str(proxy.port), 1), SCHEMA, create=True)
        yield proxy, storage
        storage.db.disconnect()


def test_every_acknowledged_command_is_in_the_log_once_and_no_other_is(proxied):
    proxy, storage = proxied
    chance, cuts, writer = random.Random(0), [], Writer(storage)

    def cut(data):
        if chance.random() < (0.3 if b"COMMIT" in data else 0.02):
            cuts.append(chance.choice(["before", "after"]))
            return cuts[-1]
        return None

    proxy.cut = cut
    commands = [c for n in range(0, 150, 3) for c in commit(writer, *(set_metadata("a", n=n + i) for i in range(3)))]
    proxy.cut = lambda data: None
    assert {"before", "after"} <= set(cuts)
    assert all(command.error is None or isinstance(command.error, Unavailable) for command in commands)
    acknowledged = [number for number, command in enumerate(commands) if command.error is None]
    assert sorted(record.event.metadata["n"] for record in storage.page(0)) == acknowledged
    assert len(acknowledged) > 100
    assert check(storage, storage.views) == []


def test_a_commit_that_cannot_be_looked_up_is_said_to_be_unknown(proxied, monkeypatch):
    monkeypatch.setattr(writer_module, "LOOKUP_SECONDS", 0.3)
    proxy, storage = proxied
    writer = Writer(storage)

    def go_away(data):
        if b"COMMIT" in data:
            proxy.cut = lambda data: "before"
            return "after"
        return None

    proxy.cut = go_away
    assert isinstance(commit(writer, set_metadata("a", x=1))[0].error, OutcomeUnknown)
    proxy.cut = lambda data: None
    assert commit(writer, set_metadata("a", y=2))[0].result.metadata == {"x": 1, "y": 2}


def test_a_reader_whose_connection_went_stale_gets_a_new_one(proxied):
    proxy, storage = proxied
    proxy.cut = lambda data: "before"
    with pytest.raises(Unavailable), storage.db.snapshot():
        pass
    proxy.cut = lambda data: None
    assert storage.db.head().position == 0

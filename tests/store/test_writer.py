import asyncio
import threading
from contextlib import suppress

import pytest

from domain.errors import Conflict, Invalid, Unavailable
from domain.preferences import Preferences, PreferencesUpdated
from handlers.accounts.commands import register
from handlers.preferences.commands import preferences_of
from projections import preferences
from store import batch as batch_module
from store import bound, clock
from store.log import Log
from store.rebuild import check
from store.writer import Writer
from tests.support.commands import action, commit, set_metadata


def increment(tx):
    count = preferences_of(tx, "counter").metadata.get("count", 0)
    return set_metadata("counter", count=count + 1)(tx).metadata["count"]


def test_a_command_sees_the_events_of_its_own_batch(storage):
    commands = commit(Writer(storage), *[increment] * 20)
    assert [command.result for command in commands] == list(range(1, 21))
    assert [(record.position, record.version) for record in storage.page(0)] == [(n, n) for n in range(1, 21)]


def test_a_key_is_unique_within_one_batch(storage):
    first, second = commit(Writer(storage), *[lambda tx: register(tx, "13800138000", "", "hash")] * 2)
    assert first.error is None
    assert isinstance(second.error, Conflict)


def test_a_refused_command_leaves_nothing_of_what_it_had_appended(storage):
    def half_done(tx):
        increment(tx)
        raise Invalid("invalid_email")

    commands = commit(Writer(storage), increment, half_done, increment)
    assert [command.result for command in commands] == [1, None, 2]
    assert [record.position for record in storage.page(0)] == [1, 2]


@pytest.mark.parametrize(
    "bad",
    [
        lambda tx: 1 / 0,
        set_metadata("mallory", note="\ud800"),
        lambda tx: tx.also_write(lambda db: db.query("SELECT * FROM no_such_table")),
    ],
    ids=["raises", "cannot be encoded", "breaks the transaction"],
)
def test_a_bad_command_fails_alone(storage, bad):
    before, failed, after = commit(Writer(storage), increment, bad, increment)
    assert failed.error is not None
    assert (before.error, after.error, {before.result, after.result}) == (None, None, {1, 2})
    assert storage.db.head().position == 2
    assert check(storage, storage.views) == []


def test_an_id_that_is_already_in_the_log_is_drawn_again(storage):
    taken = Writer(storage).run(set_metadata("first", a=1), action()).id
    ids = iter([taken, "preferences_fresh"])

    def start(tx):
        return tx.append(Preferences(id=next(ids), owner="second"), [PreferencesUpdated()]).id

    assert commit(Writer(storage), start, increment)[0].result == "preferences_fresh"
    assert storage.load(taken).owner == "first"


def test_two_processes_decide_against_each_others_writes(open_storage):
    writers = [Writer(open_storage()), Writer(open_storage())]
    assert [writers[turn % 2].run(increment, action()) for turn in range(10)] == list(range(1, 11))


def test_each_event_of_a_command_is_the_cause_of_the_next(storage):
    Writer(storage).run(lambda tx: (increment(tx), set_metadata("other", a=1)(tx)), cause := action())
    assert [(r.correlation_id, r.causation) for r in storage.page(0)] == [
        (cause.correlation_id, None),
        (cause.correlation_id, 1),
    ]


def test_eight_clients_write_while_one_commit_is_held_open(open_storage):
    storage, holding, release = open_storage(), threading.Event(), threading.Event()

    def slow(tx):
        increment(tx)
        holding.set()
        release.wait(10)

    def client(number):
        writer = Writer(open_storage())
        for turn in range(10):
            writer.run(increment, action())
            writer.run(set_metadata(f"user{number}", turn=turn), action())

    threads = [threading.Thread(target=Writer(storage).run, args=(slow, action()))]
    threads += [threading.Thread(target=client, args=(number,)) for number in range(8)]
    threads[0].start()
    holding.wait(10)
    for thread in threads[1:]:
        thread.start()
    threading.Timer(0.3, release.set).start()
    for thread in threads:
        thread.join()
    assert preferences.profile(storage.db, "counter").metadata == {"count": 81}
    assert [record.position for record in storage.page(0)] == list(range(1, 162))
    assert check(storage, storage.views) == []


async def test_commands_that_wait_share_one_commit_and_past_the_bound_are_turned_away(storage, monkeypatch):
    monkeypatch.setattr(bound, "MAX_WAITING", 11)
    log, holding, release, commits = Log(storage), threading.Event(), threading.Event(), []
    async with log.running():
        with log.listening(lambda news: commits.append(len(news.records))):
            first = log.run(lambda tx: (holding.set(), release.wait(10)), action())
            await asyncio.to_thread(holding.wait)
            waiting = [log.run(increment, action()) for _ in range(10)]
            with pytest.raises(Unavailable):
                log.run(increment, action())
            waiting.append(log.run(increment, action(), urgent=True))
            release.set()
            await asyncio.gather(first, *waiting)
    assert commits == [11]


async def test_once_the_queue_has_overflowed_it_is_kept_short_until_the_flood_has_passed(storage, monkeypatch):
    monkeypatch.setattr(bound, "MAX_WAITING", 10)
    monkeypatch.setattr(bound, "MAX_WAITING_IN_A_FLOOD", 3)
    log = Log(storage)

    async def taken_of_a_burst():
        queued = []
        with suppress(Unavailable):
            while True:
                queued.append(log.run(increment, action()))
        return len(await asyncio.gather(*queued))

    async with log.running():
        monkeypatch.setattr(bound, "FLOOD_SECONDS", 60)
        assert [await taken_of_a_burst(), await taken_of_a_burst()] == [10, 3]
        monkeypatch.setattr(bound, "FLOOD_SECONDS", 0)
        assert await taken_of_a_burst() == 10


async def test_a_server_hears_of_what_another_process_appends(open_storage):
    log, heard = Log(open_storage()), asyncio.Queue()
    async with log.running():
        with log.listening(heard.put_nowait):
            await asyncio.to_thread(Writer(open_storage()).run, increment, action())
            news = await asyncio.wait_for(heard.get(), 10)
    assert [record.owner for record in news.records] == ["counter"]


def test_a_batch_that_grows_too_large_is_committed_in_parts(storage, monkeypatch):
    monkeypatch.setattr(batch_module, "BATCH_BYTES", 1000)
    writer, sizes = Writer(storage), []
    append = storage.recorder.append
    monkeypatch.setattr(
        storage.recorder, "append", lambda head, events: (sizes.append(len(events)), append(head, events))[1]
    )
    assert [command.result for command in commit(writer, *[increment] * 20)] == list(range(1, 21))
    assert max(sizes) < 10


def test_a_clock_that_was_set_right_is_believed_but_a_small_step_back_is_not(storage, monkeypatch):
    writer, times = (
        Writer(storage),
        ["2030-01-01T08:00:00.000Z", "2030-01-01T00:00:02.000Z", "2030-01-01T00:00:01.000Z"],
    )
    for now in times:
        monkeypatch.setattr(clock, "now", lambda now=now: now)
        writer.run(increment, action())
    assert [record.at for record in storage.page(0)] == [times[0], times[1], times[1]]

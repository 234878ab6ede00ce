"""A run that writes a file, posts and mails, with the server killed at each point where it could be."""

import shutil
from contextlib import suppress

import httpx2
import pytest

from domain.run import RUN, Run
from domain.work import WorkReleased
from store.files import save_files
from store.writer import Writer
from tests.support.commands import action
from tests.support.model import call, in_turn

INSTRUCTION = "publish it and tell a@example.com"


def steps(site):
    return [
        call("write_file", path="report.txt", content="报告") | {"reasoning_content": "First, the file."},
        call("http_request", method="POST", url=f"{site.url}/publish", body="x"),
        call("send_mail", to="a@example.com", subject="s", body="b", attachments=["report.txt"]),
        "Done.",
    ]


def restart(ibbot):
    ibbot.process.wait(20)
    shutil.rmtree(ibbot.folder / "tasks")  # as on another node: the files must come from the database
    ibbot.start()


def execute(ibbot):
    with suppress(httpx2.TransportError):
        ibbot.execute(INSTRUCTION)
    return next(record.stream for record in ibbot.records() if record.stream.startswith("rtagent"))


def test_killed_at_every_model_call_it_asks_for_no_recorded_answer_again(
    serve, database, model, site, mailbox, world_settings
):
    ibbot, script, turns = serve(database, model, IBBOT_LEASE="1s", **world_settings), steps(site), []

    def answer(asked):
        turns.append(turn := len(asked.tool_results))
        if turns.count(turn) == 1:
            ibbot.process.kill()
        return script[turn]

    model.always("run", answer)
    run_id = execute(ibbot)
    for _ in script:
        restart(ibbot)
    run = ibbot.ended(run_id)
    assert (run["status"], run["result"]["warnings"]) == ("completed", [])
    assert turns == [0, 0, 1, 1, 2, 2, 3, 3], "only the answer in flight is asked for again"
    assert (len(site.requests), len(mailbox.messages)) == (1, 1)
    assert next(mailbox.messages[0].iter_attachments()).get_content() == "报告"
    before, after = model.requests[-2:]
    assert after.messages == before.messages
    assert after.messages[2]["reasoning_content"] == "First, the file."


def test_killed_just_after_each_effect_is_accepted_none_arrives_twice(
    serve, database, model, site, mailbox, world_settings
):
    ibbot = serve(database, model, IBBOT_LEASE="1s", **world_settings)
    write, post, mail, done = steps(site)
    model.always("run", in_turn(write, post, post, mail, mail, done))  # it tries each again
    site.pages["/publish"] = mailbox.on_mail = lambda *_: ibbot.kill()
    run_id = execute(ibbot)
    restart(ibbot)
    restart(ibbot)
    warnings = ibbot.ended(run_id)["result"]["warnings"]
    assert (len(site.requests), len(mailbox.messages), len(model.requests)) == (1, 1, 6)
    assert [("unknown" in warning, "refused" in warning) for warning in warnings] == [(True, False), (True, True)] * 2


@pytest.mark.parametrize("kept", range(1, 12))
def test_a_run_resumes_from_any_event_of_its_journal(ibbot, model, site, mailbox, kept):
    """No kill can be timed to land between two given commits, so a finished run's journal is copied up to each."""
    model.always("run", in_turn(*steps(site)))
    records = ibbot.records(ibbot.ended(ibbot.execute(INSTRUCTION))["task_id"])[:kept]
    topics = [record.event.topic() for record in records]
    for forget in (model.requests.clear, site.reset, mailbox.reset):
        forget()

    def copy(tx):
        run = tx.append(Run(id=tx.new_id("rtagent"), owner="user123"), [record.event for record in records])
        tx.also_write(lambda db: save_files(db, run.id, {file.hash: "报告".encode() for file in run.files.values()}))
        return tx.append(run, [WorkReleased(RUN, "its server stopped")]).id

    with ibbot.storage() as storage:
        run_id = Writer(storage).run(copy, action())
    assert ibbot.ended(run_id)["status"] == "completed"
    started = topics.count("run.effect_started")
    assert len(model.requests) == 4 - topics.count("run.model_answered")
    assert (len(site.requests), len(mailbox.messages)) == (int(started < 1), int(started < 2))


def test_after_asking_the_user_a_run_may_use_the_tool_again(ibbot, model, site):
    post = steps(site)[1]
    replies = iter([None, (200, {}, "ok")])
    site.pages["/publish"] = lambda: next(replies)
    model.always("run", in_turn(post, call("ask_user", question="Send it again?"), post, "Done."))
    run_id = ibbot.execute(INSTRUCTION)
    assert "unknown" in ibbot.task_when(run_id, lambda run: run["question"])["warnings"][0]
    ibbot.post("/ibbot/task/answer", {"task_id": run_id, "answer": "Yes"})
    assert (ibbot.ended(run_id)["status"], len(site.requests)) == ("completed", 2)

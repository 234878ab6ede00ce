import re

from tests.support.model import Held, call


def tamper(ibbot, stream, topic, old, new):
    """In the first such event that holds it."""
    with ibbot.storage() as storage:
        such = "SELECT notification_id, state FROM stored_events WHERE originator_id = ? AND topic = ? ORDER BY 1"
        position, state = next(row for row in storage.db.query(such, stream, topic) if old in row[1])
        storage.db.query(
            "UPDATE stored_events SET state = ? WHERE notification_id = ?", state.replace(old, new), position
        )
    return position


def test_a_run_replays_calling_and_writing_nothing_until_its_journal_is_changed(ibbot, model, mailbox, site):
    steps = [
        call("write_file", path="a.txt", content="blue"),
        call("run_command", command="echo made > b.txt"),
        call("edit_file", path="b.txt", old="made", new="edited"),
        call("http_request", method="POST", url=site.url),
        call("send_mail", to="wang@example.com", subject="s", body="refused"),
        call("ask_user", question="To whom?"),
        call("send_mail", to="wang@example.com", subject="s", body="allowed"),
        call("session_search", query="blue"),
        call("report_progress", percent=90),
    ]
    model.answers("run", *steps, "Done.")
    run_id = ibbot.execute("go")
    ibbot.task_when(run_id, lambda run: run["question"])
    assert ibbot.command("replay", run_id).returncode == 0, "a run that has not ended replays as far as it has got"
    ibbot.post("/ibbot/task/answer", {"task_id": run_id, "answer": "wang@example.com"})
    ibbot.ended(run_id)
    before = (len(model.requests), len(site.requests), len(mailbox.messages), len(ibbot.records()))
    done = ibbot.command("replay", run_id)
    assert done.returncode == 0, done.stdout + done.stderr

    tamper(ibbot, run_id, "run.question_answered", b"wang@", b"li@")
    done = ibbot.command("replay", run_id)
    assert (done.returncode, "run.effect_started" in done.stdout, "a refusal" in done.stdout) == (1, True, True)
    position = tamper(ibbot, run_id, "run.model_answered", b"blue", b"gray")
    assert f"event {position + 1}: run.tool_finished" in ibbot.command("replay", run_id).stdout
    assert (len(model.requests), len(site.requests), len(mailbox.messages), len(ibbot.records())) == before


def test_runs_that_failed_were_cancelled_or_had_no_model_replay_too(ibbot, serve, model):
    by_rules = serve(name="rules")
    model.answers("run", call("fail", reason="no"), call("list_files"), held := Held())
    failed, cancelled = ibbot.ended(ibbot.execute("a"))["task_id"], ibbot.execute("b")
    held.reached.wait(10)
    ibbot.post("/ibbot/task/cancel", {"task_id": cancelled})
    scripted = by_rules.ended(by_rules.submit("帮我创建一个网站"))["task_id"]
    done = [ibbot.command("replay", failed), ibbot.command("replay", cancelled), by_rules.command("replay", scripted)]
    assert [each.stdout.split(": ")[-1] for each in done] == ["2 steps\n"] * 3, [each.stderr for each in done]


def test_a_path_in_full_replays_and_an_answer_that_was_emptied_differs(ibbot, model):
    def write_in_full(asked):
        run_id = re.search(r"rtagent_\w+", asked.text)[0]
        return call("write_file", path=f"{ibbot.folder}/tasks/{run_id}/a.txt", content="blue")

    model.answers("run", write_in_full, "Done.")
    run = ibbot.ended(ibbot.execute("go"))
    assert (run["result"]["warnings"], ibbot.command("replay", run["task_id"]).returncode) == ([], 0)
    for topic in ("run.model_answered", "run.completed"):
        tamper(ibbot, run["task_id"], topic, b"Done.", b"")
    assert "it is empty" in ibbot.command("replay", run["task_id"]).stdout

import json
from pathlib import Path

from domain.catalogue import EVENTS
from tests.support.board import BoardClient, ok, verdict
from tests.support.model import call


def test_an_auditor_filters_events_and_sees_any_earlier_state_but_no_private_stream(ibbot, live):
    life, token = live("zebra"), ibbot.token("inspector", "auditor")
    task_id, user = life.task["task_id"], life.person.user_id

    def events(**filters):
        return ok(ibbot.get("/api/audit/events", token, **filters))

    def state(stream, **when):
        return ibbot.get(f"/api/audit/streams/{stream}/state", token, **when)

    everything, own = events(), events(stream=task_id)
    assert [event["position"] for event in everything] == list(range(1, len(everything) + 1))
    first, last = own[0], own[-1]
    assert (first["version"], first["type"], first["actor"], first["data"]["input"]) == (
        1,
        "task.requested",
        user,
        "建网站 zebratask",
    )
    for filters, test in [
        ({"user_id": user}, lambda e: e["user_id"] == user),
        (
            {"type": "work.claimed", "after": last["position"]},
            lambda e: e["type"] == "work.claimed" and e["position"] > last["position"],
        ),
        ({"correlation_id": first["correlation_id"]}, lambda e: e["correlation_id"] == first["correlation_id"]),
        ({"since": first["at"], "until": last["at"]}, lambda e: first["at"] <= e["at"] <= last["at"]),
        ({"q": "zebratask"}, lambda e: e is not None and e["position"] == first["position"]),
    ]:
        assert events(**filters) == list(filter(test, everything)) != []
    page = ibbot.get("/api/audit/events", token, stream=task_id, limit=1, offset=1)
    assert (page.json(), page.headers["X-Total-Count"]) == ([own[1]], str(len(own)))

    assert [ok(state(task_id, **when))["status"] for when in ({"version": 1}, {"at": last["at"]}, {})] == [
        "analyzing",
        *["skill_completed"] * 2,
    ]
    assert [state(task_id, **when).status_code for when in ({"version": 99}, {"at": "2001-01-01"}, {"at": "noon"})] == [
        404,
        404,
        400,
    ]
    private = [
        e for e in everything if e["stream"].startswith(("account", "memoir", "conversation", "passage", "receipt"))
    ]
    assert {event["data"] for event in private} == {None}
    assert {state(event["stream"]).status_code for event in private} == {403}
    assert events(q="zebramemory") == []
    assert "argon2" not in ibbot.command("history", private[0]["stream"], "--json").stdout
    assert [ibbot.get(path, life.person.token).status_code for path in ("/api/audit/events", "/metrics")] == [403, 403]


def test_from_a_mails_recipient_to_the_human_request_across_cards(ibbot, model, mailbox):
    board = BoardClient(ibbot)
    child = board.create("发给 wang@example.com")
    model.answers("triage", verdict("execute", skills=["aiweb-skill.md"]))
    model.answers("run", call("update_card", id=child, assignee="ibbot"), "交出去了")
    parent = board.create("安排周报", assignee="ibbot")
    board.when(child, lambda card: card["status"] == "done")
    [sent] = ok(ibbot.get("/api/audit/events", q="wang@example.com", type="run.effect_started"))
    assert ok(ibbot.get("/api/audit/events", q=mailbox.messages[0]["Message-ID"])) == [sent]
    trace = {event["position"]: event for event in ok(ibbot.get(f"/api/audit/trace/{sent['stream']}"))}
    chain = [sent]
    while chain[-1]["causation"]:
        chain.append(trace[chain[-1]["causation"]])
    assert (chain[-1]["stream"], chain[-1]["type"], chain[-1]["actor"]) == (parent, "card.created", "admin")
    assert {"run.model_answered", "card.triaged"} <= {event["type"] for event in chain}
    brief = next(event for event in chain if event["type"] == "run.briefed")
    [skill] = [event for event in trace.values() if event["stream"] == brief["data"]["skills"]["mail-skill.md"]]
    assert "send_mail" in skill["data"]["text"]


def test_history_shows_a_timeline_a_trace_and_a_moment(ibbot):
    task = ibbot.ended(ibbot.submit("建个网站"))
    timeline = ibbot.command("history", task["task_id"]).stdout
    assert ("v1 task.requested by admin" in timeline, 'input: "建个网站"' in timeline) == (True, True)
    traced = json.loads(ibbot.command("history", task["task_id"], "--trace", "--json").stdout)
    assert traced == ok(ibbot.get(f"/api/audit/trace/{task['task_id']}"))
    assert {"task.analysed", "document.kept", "run.tool_finished"} <= {event["type"] for event in traced}
    assert json.loads(ibbot.command("history", task["task_id"], "--at", task["updated_at"]).stdout)["reply"] == "写好了"
    assert ibbot.command("history", "ibbot_nothing").returncode == 1


def test_metrics_count_the_work_and_the_servers_log_carries_the_correlation_id(serve, model):
    ibbot = serve(None, model)
    task_id = ibbot.ended(ibbot.submit("建个网站"))["task_id"]
    figures = dict(line.rsplit(" ", 1) for line in ibbot.get("/metrics").text.splitlines() if not line.startswith("#"))
    assert figures['ibbot_model_tokens_total{kind="prompt",purpose="run"}'] == "200.0"
    assert float(figures["ibbot_commands_total"]) >= float(figures["ibbot_batch_size_count"]) > 0
    assert {"ibbot_queue_depth", 'ibbot_follower_lag_events{view="search"}'} <= figures.keys()
    entries = [json.loads(line) for line in ibbot.output.splitlines() if line.startswith("{")]
    assert {entry["correlation_id"] for entry in entries} == {ibbot.records(task_id)[0].correlation_id}


def test_the_docs_list_every_event_type():
    page = (Path(__file__).parents[3] / "docs/audit.md").read_text()
    assert [event.topic() for event in EVENTS if f"`{event.topic()}`" not in page] == []

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import asdict

from domain.catalogue import EVENTS
from store.verify import links
from tests.support.board import BoardClient, ok
from tests.support.model import Held
from tests.support.server import Ibbot

FROZEN = Path(__file__).with_name("format-1.jsonl")
ALL_FROZEN = sorted(FROZEN.parent.glob("format-*.jsonl"))


def chain(ibbot):
    with ibbot.storage() as storage:
        return list(links(storage.db))


@pytest.fixture
def elsewhere(database, postgres, tmp_path, model):
    """An empty database of the other kind, with no server on it yet."""
    target = Ibbot(tmp_path / "elsewhere", None if database else postgres.new_database(), model)
    yield target
    target.stop()


def test_an_export_made_under_load_moves_to_the_other_database_with_its_logins(ibbot, live, elsewhere, tmp_path):
    life, gone, file, stop = (
        live("zebra"),
        ibbot.ended(ibbot.submit("x", "gone")),
        tmp_path / "backup",
        threading.Event(),
    )
    ibbot.command("erase", "--stream", gone["task_id"], "--yes")
    login = {"phone": life.person.phone, "password": "password123"}
    refresh_token = ok(ibbot.post("/api/auth/login", login))["refresh_token"]

    def load():
        while not stop.is_set():
            ok(ibbot.post("/ibbot/preferences/update", {"user_id": "busy", "address": "北京"}))

    with ThreadPoolExecutor() as pool:
        loading = pool.submit(load)
        exported = ibbot.command("export", file)
        stop.set()
        loading.result()
    assert (exported.returncode, file.stat().st_mode & 0o777) == (0, 0o600)
    assert elsewhere.command("import", file).returncode == 0
    moved = chain(elsewhere)
    assert moved == chain(ibbot)[: len(moved)]
    assert elsewhere.command("verify", "--head", exported.stdout.split()[-1]).returncode == 0
    assert "not empty" in elsewhere.command("import", file).stderr
    elsewhere.start()
    assert elsewhere.post("/api/auth/refresh", {"refresh_token": refresh_token}).status_code == 200
    token = ok(elsewhere.post("/api/auth/login", login))["access_token"]
    assert ok(elsewhere.get("/api/chapters", token)) == life.person.get("/api/chapters")
    task = ok(elsewhere.get("/ibbot/task", ibbot.admin_token, task_id=life.task["task_id"]))["data"]
    assert "zebratask" in elsewhere.http.get(task["result"]["files"][0]["url"]).text


@pytest.mark.parametrize(
    ("choice", "statuses"), [("resume", ("skill_completed", "done")), ("cancel", ("cancelled", "blocked"))]
)
def test_unfinished_work_needs_a_decision(serve, model, tmp_path, choice, statuses):
    ibbot, target, file = serve(None, model), Ibbot(tmp_path / "target", None, model), tmp_path / "backup"
    model.answers("run", *(held := [Held(), Held()]))
    task_id, card_id = ibbot.submit("建个网站"), BoardClient(ibbot).create(assignee="ibbot")
    assert all(each.reached.wait(10) for each in held)
    ibbot.command("export", file)
    assert "--unfinished" in target.command("import", file).stderr
    assert target.command("import", file, "--unfinished", choice).returncode == 0
    with target:
        assert (target.ended(task_id)["status"], BoardClient(target).settled(card_id)["status"]) == statuses


def test_a_cut_or_altered_file_is_refused_and_leaves_the_target_empty(database, tmp_path):
    target, file, whole = Ibbot(tmp_path / "target", database), tmp_path / "backup", FROZEN.read_bytes()
    lines = whole.splitlines(keepends=True)
    spoilt = [
        whole[:-200],
        b"".join(lines[:-1]),
        b"".join(lines[:5] + lines[6:]),
        whole.replace(b"title", b"tilde", 1),
        b"hello",
    ]
    for content in spoilt:
        file.write_bytes(content)
        done = target.command("import", file, "--unfinished", "resume")
        assert (done.returncode, "was not imported" in done.stderr) == (1, True), done.stderr
    assert "no ibbot database" in target.command("verify").stderr


def test_the_frozen_logs_hold_every_topic():
    held = {json.loads(line).get("topic") for file in ALL_FROZEN for line in file.read_bytes().splitlines()}
    assert held - {None} == {event.topic() for event in EVENTS}


@pytest.mark.parametrize("frozen", ALL_FROZEN, ids=lambda file: file.stem)
def test_a_frozen_log_opens_whole(database, tmp_path, frozen):
    """Each holds events of one release, with every field set. Never change one: add another."""
    target = Ibbot(tmp_path, database)
    for words in (["import", frozen, "--unfinished", "resume"], ["verify"], ["rebuild", "--check"]):
        assert target.command(*words).returncode == 0
    stored = [(link, record) for link, record in zip(chain(target), target.records(), strict=True) if link.state]
    assert stored
    for link, record in stored:
        written, read = json.loads(link.state), json.loads(msgspec.json.encode(asdict(record.event)))
        if written["schema"] == record.event.schema:  # an upcast has a test of its own
            assert {field: read[field] for field in written["data"]} == written["data"]

import pytest
from websockets.exceptions import ConnectionClosed

from handlers.tasks.commands import start_run, submit
from scripts.database import SCHEMA
from store.erasure import erase
from store.storage import Storage
from store.verify import links
from store.writer import Writer
from tests.support.board import BoardClient, ok, said
from tests.support.commands import ADMIN, action
from tests.support.model import Held
from tests.support.programs import eventually
from tests.support.server import Ibbot


@pytest.fixture
def ibbot(serve, database, model, world_settings):
    """One for each test, since they search all that it keeps."""
    return serve(database, model, **world_settings)


def all_that_is_kept(ibbot):
    """Every byte of every file, and on PostgreSQL every row."""
    files = [path for path in ibbot.folder.rglob("*") if path.is_file()]
    kept = b"".join(path.name.encode() + path.read_bytes() for path in files)
    if ibbot.database:
        with ibbot.storage() as storage:
            for table in (*storage.db.table_names(), "pg_stats"):
                rows = storage.db.query(f"SELECT * FROM {table}")
                kept += b"".join(
                    cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row
                )
    return kept


def stored(ibbot):
    with ibbot.storage() as storage:
        return list(links(storage.db))


def test_a_person_is_erased_beside_a_running_server_and_nobody_else_changes(ibbot, live, model):
    life, other = live("zebra"), live("otter")
    person, traces = life.person, ["zebra", life.person.user_id, life.person.phone]
    ibbot.request("PATCH", f"/api/kanban/{life.card}", json={"priority": 1}, headers={"Idempotency-Key": "theirs"})
    ibbot.get("/api/audit/events", q="zebratask")
    eventually(lambda: (ibbot.folder / "user_prefs" / f"{person.user_id}.md").exists())
    model.answers("run", held := Held("zebra, too late"))
    ibbot.submit("zebra in flight", person.user_id)
    held.reached.wait(10)
    before = stored(ibbot)
    theirs = {record.stream for record in ibbot.records() if record.owner == person.user_id}
    assert all(trace.encode() in all_that_is_kept(ibbot) for trace in traces)

    plan = ibbot.command("erase", "--user", person.user_id).stdout
    assert ("2 × iBBot task" in plan, "comments on the board stay" in plan, stored(ibbot)) == (True, True, before)
    with person.connect() as socket:
        done = ibbot.command("erase", "--user", person.user_id, "--yes")
        assert done.returncode == 0, done.stderr
        with pytest.raises(ConnectionClosed):
            socket.receive(), socket.receive()
    held.release.set()

    assert ibbot.ended(ibbot.submit("later work"))["status"] == "skill_completed"
    kept = all_that_is_kept(ibbot)
    assert [trace for trace in traces if trace.encode() in kept] == []
    changed = {old.originator_id for old, new in zip(before, stored(ibbot), strict=False) if old != new}
    assert {stream.partition("_")[0] for stream in changed - theirs} == {"receipt"}
    assert (ibbot.task(other.task["task_id"]), len(other.person.passages())) == (other.task, 1)
    assert said(BoardClient(ibbot).card(life.card)) == [("(erased)", "公开的评论")]
    assert ibbot.http.get(life.task["result"]["files"][0]["url"]).status_code == 404
    assert ibbot.get("/api/auth/me", person.token).status_code == 401
    assert [ibbot.command(*words).returncode for words in (["verify"], ["rebuild", "--check"], ["rebuild"])] == [0] * 3
    assert "Traceback" not in ibbot.output


def test_a_task_or_a_card_is_erased_with_its_runs(ibbot):
    board = BoardClient(ibbot)
    task, card = ibbot.ended(ibbot.submit("zebra site")), board.settled(board.create("zebra card", assignee="ibbot"))
    survivor = ibbot.ended(ibbot.submit("otter site"))
    ibbot.get("/api/audit/events", q="zebra")
    for stream in (task["rtagent_task_id"], card["id"]):
        assert ibbot.command("erase", "--stream", stream, "--yes").returncode == 0
    assert b"zebra" not in all_that_is_kept(ibbot)
    listed = ok(ibbot.get("/ibbot/tasks", user_id="user123"))["data"]
    assert (listed["total"], ibbot.task(survivor["task_id"]), ok(ibbot.get("/api/kanban"))) == (1, survivor, [])
    assert {event["data"] for event in ok(ibbot.get("/api/audit/events", stream=card["id"]))} == {None}
    assert [ibbot.command(*words).returncode for words in (["verify"], ["rebuild", "--check"])] == [0, 0]
    assert ibbot.command("erase", "--stream", card["id"], "--yes").returncode == 1


def test_a_node_removes_its_own_copies_at_once_or_when_it_next_starts(serve, postgres, model, tmp_path):
    def copies():
        return len([*node.folder.glob("tasks/rtagent_*"), *node.folder.glob("user_prefs/*.md")])

    url = postgres.new_database()
    node, elsewhere = serve(url, model), Ibbot(tmp_path / "elsewhere", url)
    for user in ("zebra", "otter"):
        node.ended(node.submit("a site", user))
    eventually(lambda: copies() == 4)
    assert elsewhere.command("erase", "--user", "otter", "--yes").returncode == 0
    eventually(lambda: copies() == 2)
    node.stop()
    assert elsewhere.command("erase", "--user", "zebra", "--yes").returncode == 0
    node.start()
    assert eventually(lambda: copies() == 0)


def test_an_erased_card_or_run_holds_no_card_back_and_no_kept_reply_quotes_it(serve, model):
    ibbot = serve(None, model)
    board = BoardClient(ibbot)
    model.always("run", "Done.")
    done, open_card = board.create("zebra done"), board.create("zebra open")
    first, second = (board.create(assignee="ibbot", parents=[parent]) for parent in (done, open_card))
    ibbot.request("PATCH", f"/api/kanban/{done}", json={"status": "done"}, headers={"Idempotency-Key": "k"})
    board.settled(first)
    for card in (done, open_card):
        assert ibbot.command("erase", "--stream", card, "--yes").returncode == 0
    assert board.when(second, lambda card: card["status"] == "done")
    assert b"zebra" not in all_that_is_kept(ibbot)

    model.answers("run", held := Held())
    card = board.create(assignee="ibbot")
    held.reached.wait(10)
    assert ibbot.command("erase", "--user", "agent:ibbot", "--yes").returncode == 0
    assert board.when(card, lambda card: card["status"] == "blocked")


def test_an_erasure_that_was_interrupted_is_finished_by_running_it_again(tmp_path):
    ibbot = Ibbot(tmp_path, IBBOT_DATA_DIR=tmp_path)
    storage = Storage(tmp_path / "ibbot.db", SCHEMA, create=True)
    task = Writer(storage).run(lambda tx: submit(tx, ADMIN, "someone", "zebra " * 2000, None), action())
    erase(storage, [task.id], action())
    storage.db.disconnect()
    assert b"zebra" in all_that_is_kept(ibbot)
    assert ibbot.command("erase", "--stream", task.id, "--yes").returncode == 1
    assert b"zebra" not in all_that_is_kept(ibbot)


def test_the_preview_for_a_chats_run_says_that_its_message_stays(tmp_path):
    def start(tx, purpose):
        details = {"instruction": "hello", "skills": (), "s_id": None, "outward": True, "purpose": purpose}
        return start_run(tx, tx.new_id("rtagent"), "agent:writer", request="hello", **details).id

    ibbot = Ibbot(tmp_path, IBBOT_DATA_DIR=tmp_path)
    storage = Storage(tmp_path / "ibbot.db", SCHEMA, create=True)
    chat, other = Writer(storage).run(lambda tx: (start(tx, "chat"), start(tx, "run")), action())
    storage.db.disconnect()
    assert "stays in the agent's session: --user agent:writer" in ibbot.command("erase", "--stream", chat).stdout
    preview = ibbot.command("erase", "--stream", other).stdout
    assert ("1 × rtagent task" in preview, "session" in preview) == (True, False)

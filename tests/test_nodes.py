"""Several servers on one PostgreSQL."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2
import psycopg
import pytest
from websockets.exceptions import ConnectionClosed

from tests.chaos.checker import violations
from tests.chaos.cluster import Cluster
from tests.support.board import BoardClient, ok
from tests.support.model import Held, call, in_turn
from tests.support.narrator import Narrator, Socket, as_told, question
from tests.support.postgres import Postgres
from tests.support.programs import eventually, free_port, require
from tests.support.server import Ibbot, data


@pytest.fixture
def pair(postgres, model, serve):
    """Started at the same moment, on an empty database."""
    url = postgres.new_database()
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda name: serve(url, model, name=name, IBBOT_MAX_CONCURRENT_TASKS=1), "ab"))


def test_keys_files_cancels_revocations_replies_and_the_feed_cross_between_nodes(pair, model):
    one, two = pair
    token = one.token("shop", "service")
    model.always("run", in_turn(call("write_file", path="a.txt", content="x"), "Done."))
    body = {"user_id": "u", "instruction": "go"}

    def send(node):
        return data(node.post("/rtagent/task/execute", body, token, {"Idempotency-Key": "once"}))["task_id"]

    with ThreadPoolExecutor(8) as pool:
        [run_id] = set(pool.map(send, pair * 4))
    assert [node.http.get(node.ended(run_id)["result"]["files"][0]["url"]).text for node in pair] == ["x", "x"]
    assert one.topics().count("run.requested") == 1

    model.answers("run", *(held := [Held(), Held(), Held()]))
    runs = [one.execute("wait") for _ in held]
    assert [each.reached.wait(10) for each in held[:2]] == [True, True], "the second node takes what the first cannot"
    with two.http.stream("GET", "/api/events", headers={"Authorization": f"Bearer {token}"}) as feed:
        one.post("/ibbot/task/cancel", {"task_id": runs[1]})
        assert any("run.cancelled" in line for line in feed.iter_lines())
    assert held[2].reached.wait(10), "a cancel frees a place, on whichever node had the run"
    one.command("token", "shop", "--revoke")
    assert two.post("/rtagent/task/execute", body, token).status_code == 401

    for purpose, answer in {"interview": question, "memoir": as_told, "title": {"title": "t"}}.items():
        model.always(purpose, answer)
    narrator = Narrator(one)
    with narrator.connect() as near, Socket(two, narrator.conversation, f"token={narrator.token}") as far:
        assert near.tell("你好") == far.reply()
        model.always("run", "Done.")
        two.stop()
        with pytest.raises(ConnectionClosed, match="1012"):
            far.receive()
    for each in held:  # either node may have had either run
        each.release.set()
    for run_id in runs[::2]:
        assert one.ended(run_id, seconds=10)["status"] == "completed", "handed over within the 15 s lease"


@pytest.mark.parametrize("has_fence", [True, False], ids=["fenced", "the checker fails with the fence broken"])
def test_a_frozen_node_loses_its_work_and_its_bots_and_does_no_harm_when_it_returns(tmp_path, has_fence):
    with ExitStack() as stack:
        cluster = Cluster(stack, tmp_path, 0, has_fence=has_fence)
        frozen, other, _ = cluster.nodes
        for node in cluster.nodes[1:]:
            node.stop()
        eventually(lambda: ok(frozen.get("/api/agents"))[0]["connected"])
        cluster.model.answers(
            "run", held := Held(call("http_request", method="POST", url=cluster.site.url, body="mark1x"))
        )
        card_id = BoardClient(frozen).create("mark1x to a@example.com", assignee="writer")
        held.reached.wait(10)
        frozen.process.send_signal(signal.SIGSTOP)
        board = BoardClient(other.start())
        assert board.settled(card_id)["status"] == "done"
        assert "card.notice_received" in other.topics(board.settled(board.create("mark2x", assignee="writer"))["id"])
        held.release.set()
        frozen.process.send_signal(signal.SIGCONT)
        eventually(lambda: '"kind":"run"' in frozen.output)
        assert eventually(lambda: ok(frozen.get("/api/agents"))[0]["connected"]), "as the other node tells it"
        found, _ = violations(cluster, ["mark1x", "mark2x"])
    assert (found == []) is has_fence, found


def test_a_synchronous_standby_is_promoted_under_load_and_nothing_acknowledged_is_lost(serve):
    with Postgres() as primary:
        name = primary.new_database().rpartition("/")[2]
        with Postgres(standby_of=primary) as standby, psycopg.connect(primary.url(), autocommit=True) as admin:
            admin.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            admin.execute("SELECT pg_reload_conf()")
            eventually(lambda: admin.execute("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'").fetchall())
            ibbot = serve(f"postgresql://ibbot@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/{name}")
            acknowledged, stop = [], threading.Event()

            def client(number):
                for turn in range(10**6):
                    body = {"user_id": f"u{number}", "address": f"{number}/{turn}"}
                    with suppress(httpx2.TransportError):
                        if ibbot.post("/ibbot/preferences/update", body).status_code == 200:
                            acknowledged.append(body["address"])
                    if stop.wait(0.005):
                        return

            with ThreadPoolExecutor(4) as pool:
                clients = pool.map(client, range(4))
                try:
                    eventually(lambda: len(acknowledged) > 200)
                    primary.stop()
                    standby.run("pg_ctl", "promote", "-w", "-D", "data")
                    before = len(acknowledged)
                    eventually(lambda: len(acknowledged) > before + 200)
                finally:
                    stop.set()
                list(clients)
            logged = [
                record.event.address for record in ibbot.records() if record.event.topic() == "preferences.updated"
            ]
            assert (set(acknowledged) - set(logged), len(set(logged))) == (set(), len(logged))
            assert ibbot.command("verify").returncode == 0
            ibbot.stop()


@pytest.mark.parametrize(("mode", "is_refused"), [("transaction", True), ("session", False)])
def test_a_pooler_in_transaction_mode_is_refused_by_name(postgres, tmp_path, mode, is_refused):
    name, port, settings = postgres.new_database().rpartition("/")[2], free_port(), postgres.folder / f"{mode}.ini"
    settings.write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=ibbot\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nauth_type = any\npool_mode = {mode}\nunix_socket_dir =\n"
    )
    with subprocess.Popen([require("pgbouncer"), "-q", settings], user=postgres.user) as pooler:
        try:
            ibbot = Ibbot(tmp_path, f"postgresql://ibbot@127.0.0.1:{port}/{name}")
            done = eventually(
                lambda: "refused" not in (tried := ibbot.command("token", "a", "--role", "admin")).stderr and tried
            )
        finally:
            pooler.kill()
    assert (done.returncode, "transaction mode" in done.stderr) == (int(is_refused), is_refused)

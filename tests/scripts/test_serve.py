import signal
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.support.server import Ibbot


def test_it_says_where_it_listens_what_it_uses_and_what_to_try(running):
    for words in (running.url, str(running.folder / "data/ibbot.db"), "rules", "ask 帮我创建一个网站"):
        assert words in running.output
    assert running.admin_token not in running.output


def test_the_data_folder_is_private(running):
    folder = running.folder / "data"
    modes = {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}
    assert {"ibbot.db", "ibbot.db-wal", "admin.token", "secret.key"} <= set(modes)
    assert set(modes.values()) == {0o600}
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_second_server_on_one_sqlite_file_is_refused(running, complaint):
    assert f"another server is using {running.folder}/data/ibbot.db" in complaint(running.command("serve", "--port", 0))
    assert running.command("ask", "你好").returncode == 0


def test_a_port_in_use_is_named_and_nothing_is_created(idle, complaint):
    with socket.create_server(("127.0.0.1", idle.port)):
        assert f"port {idle.port} is in use" in complaint(idle.command("serve", "--port", idle.port))
    assert list(idle.folder.iterdir()) == []


def test_sigterm_and_ctrl_c_stop_it_cleanly_and_a_restart_keeps_the_token(serve, complaint):
    ibbot = serve()
    token = ibbot.admin_token
    ibbot.stop(signal.SIGTERM)
    assert ibbot.process.returncode == 0
    assert ibbot.start().admin_token == token
    ibbot.stop(signal.SIGINT)
    assert ibbot.process.returncode == 0
    assert "Traceback" not in ibbot.output
    assert "no server is using" in complaint(ibbot.command("ask", "你好"))


def test_a_revoked_admin_token_is_replaced_at_the_next_start(serve, complaint):
    ibbot = serve()
    ibbot.command("token", "admin", "--revoke")
    assert "restart the server" in complaint(ibbot.command("ask", "你好"))
    ibbot.stop()
    assert ibbot.start().get("/ibbot/status").status_code == 200


def test_a_newer_database_format_is_refused_by_name(idle, complaint):
    idle.token("someone", "user")
    with closing(sqlite3.connect(idle.folder / "data/ibbot.db")) as database, database:
        database.execute("UPDATE versions SET version = 99 WHERE name = 'log'")
    assert "is in format 99" in complaint(idle.command("serve", "--port", 0))


@pytest.mark.parametrize(
    "settings, host, named",
    [
        ({"IBBOT_TRUST_LOCAL": "true"}, "0.0.0.0", "IBBOT_TRUST_LOCAL"),
        ({"IBBOT_DATABASE_URL": "postgresql:///ibbot"}, "127.0.0.1", "IBBOT_SECRET_KEY"),
        ({"IBBOT_MODEL": "qwen"}, "127.0.0.1", "OPENAI_BASE_URL"),
    ],
)
def test_settings_that_do_not_go_together_stop_it(tmp_path, complaint, settings, host, named):
    assert named in complaint(Ibbot(tmp_path, **settings).command("serve", "--host", host, "--port", 0))


def test_a_key_alone_sends_nothing_anywhere(serve, model):
    ibbot = serve(OPENAI_BASE_URL=model.url, OPENAI_API_KEY="sk-test")
    assert ibbot.ended(ibbot.submit("帮我创建一个网站"))["status"] == "skill_completed"
    assert model.requests == []
    assert "rules" in ibbot.output

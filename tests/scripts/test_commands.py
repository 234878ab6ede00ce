import os
import re
import subprocess
from typing import get_args
from unittest.mock import patch

import pytest

from domain.access import Role
from scripts.main import ROLES, main
from tests.support.server import IBBOT, Ibbot


def register(ibbot, phone):
    return ibbot.post("/api/auth/register", {"phone": phone, "password": "the old one"}, "").json()["access_token"]


def test_with_no_command_it_shows_the_help(idle):
    done = idle.command()
    assert (done.returncode, done.stdout) == (0, idle.command("--help").stdout)
    assert "import-prefs" in done.stdout


@pytest.mark.parametrize("arguments", ["dance", "token bot", "grant 13800138000 king", "serve --port 70000"])
def test_wrong_usage_exits_2(idle, arguments):
    done = idle.command(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("usage: ibbot")


def test_the_help_offers_every_role():
    assert get_args(Role) == ROLES


@pytest.mark.parametrize(
    "arguments", ["ask hello", "grant 13800138000 admin", "passwd 13800138000", "rebuild", "token bot --revoke"]
)
def test_without_a_database_it_names_where_it_looked_and_creates_none(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["ibbot", *arguments.split()])
    with patch.dict(os.environ, clear=True), pytest.raises(SystemExit) as ended:
        main()
    assert re.fullmatch(f"ibbot: .*{re.escape(str(tmp_path / 'data'))}.*", ended.value.code)
    assert (tuple(capsys.readouterr()), list(tmp_path.iterdir())) == (("", ""), [])


def test_on_postgresql_it_names_the_database_without_its_password(tmp_path, postgres, complaint):
    url = postgres.new_database()
    said = complaint(Ibbot(tmp_path, url.replace("ibbot@", "ibbot:hunter2@")).command("rebuild"))
    assert url.replace("ibbot@", "") in said
    assert "hunter2" not in said


def test_a_token_is_printed_alone_and_works_until_it_is_revoked(running, complaint):
    done = running.command("token", "bot", "--role", "Service")
    assert re.fullmatch(r"ibb_\S+\n", done.stdout) and done.stderr == ""
    assert running.get("/api/auth/me", done.stdout.strip()).json()["role"] == "service"
    assert running.command("token", "bot", "--revoke").stdout == ""
    assert running.get("/api/auth/me", done.stdout.strip()).status_code == 401
    assert "no token named nobody" in complaint(running.command("token", "nobody", "--revoke"))


def test_a_granted_role_counts_at_once(running, complaint):
    token = register(running, "13800138000")
    assert running.command("grant", "+86 138-0013-8000", "member").returncode == 0
    assert running.get("/api/auth/me", token).json()["role"] == "member"
    assert "No account" in complaint(running.command("grant", "13900000000", "member"))


def test_a_new_password_ends_the_old_logins(running, complaint):
    token = register(running, "13800138001")
    assert "No account" in complaint(running.command("passwd", "13900000000"))
    assert "8 to 128" in complaint(running.command("passwd", "13800138001", stdin="short\n"))
    assert running.command("passwd", "13800138001", stdin="新的密码 is this\r\n").returncode == 0
    assert running.get("/api/auth/me", token).status_code == 401
    assert running.post("/api/auth/login", {"phone": "13800138001", "password": "新的密码 is this"}, "").is_success


def test_a_person_is_erased_by_the_number_that_they_registered_with(running, complaint):
    token = register(running, "13800138002")
    user_id = running.get("/api/auth/me", token).json()["user_id"]
    assert "--phone" in complaint(running.command("erase", "--user", "13800138002"))
    assert user_id in running.command("erase", "--phone", "+86 138-0013-8002", "--yes").stdout
    assert running.get("/api/auth/me", token).status_code == 401
    assert "No account" in complaint(running.command("erase", "--phone", "13800138002"))


def test_rebuild_finds_and_mends_a_damaged_view(tmp_path, database, complaint):
    ibbot = Ibbot(tmp_path, database)
    ibbot.token("bot", "service")
    with ibbot.storage() as storage, storage.db.locked():
        storage.db.query("DELETE FROM accounts")
    damaged = ibbot.command("rebuild", "--check")
    assert damaged.returncode == 1
    assert damaged.stdout.startswith("accounts: ")
    assert ibbot.command("rebuild", "accounts").stdout == "Rebuilt accounts\n"
    assert ibbot.command("rebuild", "--check").returncode == 0
    assert "accounts" in complaint(ibbot.command("rebuild", "acounts"))


def test_skills_says_which_are_usable_and_why_not(idle):
    folder = idle.folder / "skills"
    folder.mkdir()
    (folder / "poem.md").write_text("# Poems\n\nWrites a poem.\n")
    (folder / "needy.md").write_text("---\ndescription: Needy\nmetadata:\n  requires: [absent.md]\n---\nDo it.\n")
    done = idle.command("skills")
    verdicts = dict(line.split(maxsplit=1) for line in done.stdout.splitlines())
    assert verdicts["aiweb-skill.md"].startswith("usable: ")
    assert verdicts["poem.md"].startswith("usable, needs a model: ")
    assert re.match("not usable: .*absent.md", verdicts["needy.md"])
    assert str(folder) in done.stderr
    assert not (idle.folder / "data").exists()


def test_a_terminal_without_chinese_does_not_stop_a_command(idle):
    idle.settings["PYTHONIOENCODING"] = "ascii"
    assert idle.command("skills").returncode == 0


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["at the exit", "in a print"])
def test_a_reader_that_stops_early_gets_no_complaint(idle, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    environment = idle.environment | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run([IBBOT, "skills"], cwd=idle.folder, env=environment, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, b"Broken pipe" in done.stderr) == (141, False)

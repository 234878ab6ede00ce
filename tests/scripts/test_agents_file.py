import re

import pytest

from handlers.kanban.roster import DEFAULT_ROSTER, Agent, Roster
from handlers.outside.xmpp_account import XmppLogin, XmppServer
from scripts.agents_file import load_roster
from scripts.problems import Problem
from scripts.settings import load_settings

FULL = """\
owner = "dad@localhost"
rooms = ["team@rooms.localhost"]

[xmpp]
jid = "kanban@localhost"
password_env = "KANBAN_PASSWORD"
host = "127.0.0.1"
port = 5223
tls = false

[agents.writer]
description = "写网页，写报告"
soul = "souls/writer.md"
skills = ["aiweb-skill.md"]
jid = "writer@localhost"
password_env = "WRITER_PASSWORD"

[agents.remote]
external = true
jid = "remote@localhost"

[agents."助手"]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The file's folder, which is not the current one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("KANBAN_PASSWORD=overridden\nWRITER_PASSWORD='密码 two'")
    (tmp_path / "team/souls").mkdir(parents=True)
    (tmp_path / "team/souls/writer.md").write_text("你是写手", "utf-8")
    (tmp_path / "team/souls/gbk.md").write_text("你是写手", "gbk")
    return tmp_path / "team"


@pytest.fixture
def load(folder):
    def load_it(text, encoding="utf-8"):
        (folder / "agents.toml").write_bytes(text.encode(encoding))
        environment = {"IBBOT_AGENTS": "team/agents.toml", "KANBAN_PASSWORD": "one"}
        return load_roster(load_settings(environment), environment)

    return load_it


def test_a_full_file(load, folder):
    writer = Agent(
        name="writer",
        description="写网页，写报告",
        soul=folder / "souls/writer.md",
        skills=("aiweb-skill.md",),
        jid="writer@localhost",
        login=XmppLogin("writer@localhost", "密码 two"),
    )
    remote = Agent(name="remote", external=True, jid="remote@localhost")
    assert load(FULL) == Roster(
        agents={"writer": writer, "remote": remote, "助手": Agent(name="助手", skills=None)},
        owner="dad@localhost",
        rooms=("team@rooms.localhost",),
        board=XmppLogin("kanban@localhost", "one"),
        server=XmppServer("127.0.0.1", 5223, tls=False),
    )


def test_only_the_default_file_may_be_missing(folder):
    assert load_roster(load_settings({})) == DEFAULT_ROSTER
    with pytest.raises(Problem, match=r"IBBOT_AGENTS names other\.toml"):
        load_roster(load_settings({"IBBOT_AGENTS": "other.toml"}))
    with pytest.raises(Problem, match="team cannot be read"):
        load_roster(load_settings({"IBBOT_AGENTS": "team"}))


@pytest.mark.parametrize("text", ["", "[agents]"])
def test_a_file_with_no_agents_has_the_default_one(load, text):
    assert load(text) == DEFAULT_ROSTER


def test_without_xmpp_no_password_is_needed(load):
    roster = load('[agents.a]\njid = "a@localhost"\npassword_env = "NOT_SET"\nskills = []')
    assert roster == Roster(agents={"a": Agent(name="a", jid="a@localhost", skills=())})


def test_tls_is_the_default(load, folder):
    (folder / "ca.pem").touch()
    roster = load('[xmpp]\njid = "k@example.com"\npassword_env = "KANBAN_PASSWORD"\nca_file = "ca.pem"')
    assert roster.server == XmppServer(None, 5222, tls=True, ca_file=folder / "ca.pem")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FULL,
        FULL.replace("\n", "\r\n"),
        FULL.replace("dad@localhost", " Dad@LocalHost "),
        FULL.replace("team@rooms.localhost", "ｔｅａｍ＠rooms。localhost"),
        FULL.replace("WRITER_PASSWORD", "writer_password"),
    ],
    ids=["bom", "crlf", "case", "full-width", "variable's case"],
)
def test_a_file_as_people_save_it_means_the_same(load, text):
    assert load(text) == load(FULL)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_named(load, encoding):
    with pytest.raises(Problem, match="save it as UTF-8"):
        load(FULL, encoding)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("owner", "onwer", "onwer is not a known key; did you mean owner?"),
        ("skills", "skill", "agents.writer.skill is not a known key; did you mean skills?"),
        ("external = true", 'owner = "a@b"', "a key belongs to the last [heading]"),
        ("5223", '"5223"', "xmpp.port must be a whole number"),
        ("5223", "true", "xmpp.port must be a whole number"),
        ("5223", "0", "xmpp.port must be from 1"),
        ("false", '"false"', "xmpp.tls must be true or false"),
        ('["aiweb-skill.md"]', '"aiweb-skill.md"', "agents.writer.skills must be a list"),
        ('["aiweb-skill.md"]', "[1]", "agents.writer.skills must be a list"),
        ('[agents."助手"]', '[agents]\nx = "y"', "agents.x must be a table"),
        ("dad@localhost", "dad", "owner must be an address"),
        ("dad@localhost", "dad@localhost/phone", "owner must be an address"),
        ("dad@localhost", "dad@localhost，mum", "owner must be an address"),
        ("team@", "te am@", "rooms must be an address"),
        ("remote@", "Writer@", "agents.remote.jid repeats writer@localhost, which agents.writer.jid"),
        ("writer@", "dad@", "agents.writer.jid repeats dad@localhost, which owner"),
        ('jid = "kanban@localhost"', "", "xmpp.jid is missing"),
        ('jid = "writer@localhost"', "", "agents.writer.jid is missing"),
        ('password_env = "WRITER_PASSWORD"', "", "agents.writer.password_env is missing"),
        ("WRITER_PASSWORD", "NO_SUCH", "agents.writer.password_env names NO_SUCH, which is not set"),
        ("WRITER_PASSWORD", "hunter2", "agents.writer.password_env names a variable"),
        ("127.0.0.1", "chat.example.com", "xmpp.tls may be false only"),
        ("127.0.0.1", "127.0.0.1:5222", "xmpp.host must be"),
        ("tls = false", 'ca_file = "none.pem"', "xmpp.ca_file names a file that cannot be read"),
        ("writer.md", "none.md", "agents.writer.soul names a file that cannot be read"),
        ("writer.md", "gbk.md", "gbk.md, which is not UTF-8"),
        ("external = true", 'external = true\nsoul = "a"', "agents.remote.soul has no use"),
        ("external = true", 'external = true\npassword_env = "A"', "agents.remote.password_env has no use"),
        ("助手", "a b", "agents.a b must be a name"),
        ("助手", "Board", "agents.Board is a name that ibbot uses"),
        ("助手", "Writer", "agents.Writer differs from agents.writer only in case"),
        ('"助手"', "助手", "needs quotes"),
        ("port =", "port ＝", "(at line 8, column 6); '＝' is full-width"),
        ('"dad@localhost"', "“dad@localhost”", "'“' is full-width or typographic"),
        ("souls/writer", "souls\\writer", "write a path with /"),
        ("owner =", "```toml\nowner =", "remove the ``` lines"),
    ],
)
def test_a_mistake_is_named(load, right, wrong, message):
    with pytest.raises(Problem, match=re.escape(message)):
        load(FULL.replace(right, wrong))


def test_rooms_need_xmpp(load):
    with pytest.raises(Problem, match=r"rooms needs an \[xmpp\] table"):
        load('rooms = ["team@rooms.localhost"]')


def test_without_tls_each_account_must_be_on_this_machine(load):
    with pytest.raises(Problem, match=r"xmpp\.tls .* example\.com is not"):
        load(FULL.replace('host = "127.0.0.1"', "").replace("writer@localhost", "writer@example.com"))

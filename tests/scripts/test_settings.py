import re
from pathlib import Path

import pytest

from scripts.problems import Problem
from scripts.settings import Settings, load_settings

ROOT = Path(__file__).parents[2]
NAMES = {field.upper() for field in Settings.__struct_fields__}
BAD_VALUES = {
    "IBBOT_SHELL": "yes",
    "IBBOT_SMTP_URL": "mail.example.com",
    "IBBOT_MAIL_FROM": "nobody",
    "IBBOT_HTTP_ALLOW": "*",
    "TASK_DIR": __file__,
    "USER_PREFS_DIR": f"{__file__}/below",
    "SKILLS_DIR": "~nobody-at-all/skills",
    "TASK_CHECK_INTERVAL": "2000",
    "TASK_TIMEOUT": "0s",
    "MAX_TASK_HISTORY": "1,000",
    "IBBOT_DATA_DIR": __file__,
    "IBBOT_DATABASE_URL": "mysql://me:hunter2@localhost/ibbot",
    "IBBOT_SECRET_KEY": "hunter2",
    "IBBOT_MODEL": "“qwen-plus”",
    "IBBOT_MODEL_TIMEOUT": "soon",
    "OPENAI_BASE_URL": "http://127.0.0.1/v1/chat/completions",
    "OPENAI_API_KEY": "Bearer hunter2",
    "IBBOT_MAX_CONCURRENT_TASKS": "0",
    "IBBOT_USER_DAILY_REQUESTS": "-1",
    "IBBOT_LEASE": "15",
    "IBBOT_AGENTS": "~nobody-at-all/agents.toml",
    "IBBOT_PUBLIC_URL": "example.com",
    "IBBOT_CORS_ORIGINS": "*",
    "IBBOT_REGISTRATION": "maybe",
    "IBBOT_TRUST_LOCAL": "ture",
}


@pytest.fixture
def load(tmp_path):
    def from_file(text="", encoding="utf-8", **environment):
        (tmp_path / ".env").write_text(text, encoding, newline="")
        return load_settings(environment, tmp_path / ".env")

    return from_file


@pytest.mark.parametrize("name", sorted(NAMES))
def test_a_bad_value_is_refused_in_one_line_by_name_and_shows_no_secret(load, name):
    with pytest.raises(Problem) as refused:
        load(**{name: BAD_VALUES[name]})
    assert re.fullmatch(f"{name} must be .+", str(refused.value))
    assert "hunter2" not in str(refused.value)


def test_a_bad_value_stops_start_up_before_anything_is_created(idle, complaint):
    idle.settings["IBBOT_SECRET_KEY"] = "hunter2"
    said = complaint(idle.command("serve", "--port", 0))
    assert (said.startswith("ibbot: IBBOT_SECRET_KEY must be "), "hunter2" in said) == (True, False)
    assert list(idle.folder.iterdir()) == []


def test_the_defaults_are_those_of_the_ibbot_api(load):
    found = load()
    assert (found.task_check_interval, found.task_timeout, found.max_task_history) == (2, 300 * 60, 1000)
    folders = [found.task_dir, found.user_prefs_dir, found.skills_dir]
    assert folders == [Path.cwd() / name for name in ("tasks", "user_prefs", "skills")]


def test_the_environment_wins_over_the_file_even_when_empty(load):
    found = load("IBBOT_MODEL=a\nTASK_TIMEOUT=1s\nIBBOT_LEASE=3s", IBBOT_MODEL="", TASK_TIMEOUT="2s")
    assert (found.ibbot_model, found.task_timeout, found.ibbot_lease) == (None, 2, 3)


def test_a_command_reads_the_file_in_its_own_folder(idle, complaint):
    (idle.folder / ".env").write_text("IBBOT_DATA_DIR=from-file")
    assert "from-file/ibbot.db" in complaint(idle.command("rebuild"))
    idle.settings["IBBOT_DATA_DIR"] = "from-environment"
    assert "from-environment/ibbot.db" in complaint(idle.command("rebuild"))


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeffTASK_TIMEOUT=90s\r\n\r\n",
        "task_timeout = 90S  # 注释",
        "export TASK_TIMEOUT='1.5 m'",
        "TASK_TIMEOUT=９０秒\u3000",
        "TASK_TIMEOUT=1.5分钟\nIBBOT_MODEL=  # none yet",
    ],
)
def test_a_file_as_people_type_it_reads_the_same(load, typed):
    assert load(typed) == load("TASK_TIMEOUT=90000ms")


@pytest.mark.parametrize("line", ["IBBOT_MODEL＝a", "IBBOT_MODEL: a", "IBBOT_MODEL：a", 'IBBOT_MODEL="a', "＃ 注释"])
def test_a_line_that_cannot_be_read_is_named(load, line):
    with pytest.raises(Problem, match="line 3: expected NAME=value"):
        load(f"IBBOT_LEASE=3s\n\n{line}\n")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_named(load, encoding):
    with pytest.raises(Problem, match="save it as UTF-8"):
        load("# 模型\n", encoding)


def test_a_secret_is_taken_letter_for_letter(load):
    assert load("OPENAI_API_KEY=a${HOME}#b").openai_api_key == "a${HOME}#b"


def test_origins_may_be_parted_by_chinese_commas(load):
    assert load(IBBOT_CORS_ORIGINS="https://A.cn/， https://b.cn").ibbot_cors_origins == (
        "https://a.cn",
        "https://b.cn",
    )


def test_a_misspelt_name_gets_a_warning_and_another_programs_does_not(load, capsys):
    load("IBBOT_MODLE=a\nPOSTGRES_PASSWORD=b")
    assert re.fullmatch(r"ibbot: IBBOT_MODLE .*did you mean IBBOT_MODEL\?\n", capsys.readouterr().err)


def test_the_manual_and_the_example_file_cover_every_setting(load):
    example = (ROOT / ".env.example").read_text()
    assert set(re.findall(r"^# (\w+)=", example, re.M)) == NAMES
    assert set(re.findall(r"^\| `([A-Z_]+)`", (ROOT / "docs/settings.md").read_text(), re.M)) == NAMES
    assert load(example) == load() == load(re.sub(r"^# (\w+=)", r"\1", example, flags=re.M))

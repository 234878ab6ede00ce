"""What holds before anything is set up."""

import os
import sys

import pytest
from msgspec.structs import asdict

from scripts.main import main, parser
from scripts.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in {field.upper() for field in Settings.__struct_fields__} & set(os.environ):
        monkeypatch.delenv(name)


def test_a_server_listens_on_port_8000_of_this_machine_only():
    arguments = parser().parse_args(["serve"])
    assert (arguments.host, arguments.port) == ("127.0.0.1", 8000)


def test_the_limits_are_as_documented_and_nothing_outside_is_reached_or_trusted():
    found = {name.removeprefix("ibbot_"): value for name, value in asdict(load_settings()).items()}
    expected = {"user_daily_requests": 1000, "lease": 15, "shell": "sandbox", "trust_local": False}
    expected |= dict.fromkeys(["database_url", "model", "smtp_url", "mail_from", "http_allow", "cors_origins"])
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    "arguments", ["history t_1", "replay rtagent_1", "verify", "export backup", "erase --user u --yes", "chat"]
)
def test_a_command_that_finds_no_database_names_the_path_and_creates_nothing(tmp_path, monkeypatch, arguments):
    monkeypatch.setattr(sys, "argv", ["ibbot", *arguments.split()])
    with pytest.raises(SystemExit) as ended:
        main()
    assert (str(tmp_path / "data") in ended.value.code, list(tmp_path.iterdir())) == (True, [])

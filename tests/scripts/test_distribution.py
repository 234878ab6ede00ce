"""What a new user gets: the wheel, and the README's lines."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.programs import require

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_tracked_file_of_the_packages(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = {*project["tool"]["mypy"]["files"], *project["tool"]["importlinter"]["root_packages"]}
    tracked = subprocess.check_output([require("git"), "ls-files", *packages], cwd=ROOT, text=True).splitlines()
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT], check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "skills/aiweb-skill.md" in tracked
        assert set(tracked) - set(wheel.namelist()) == set()


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readmes_curl_lines_lead_to_a_page(running, readme):
    def run(line):
        line = line.replace("http://127.0.0.1:8000", running.url)
        return json.loads(subprocess.check_output(line, shell=True, cwd=running.folder, env=running.environment))

    require("curl")
    submit, look = re.findall(r"^curl .*", (ROOT / readme).read_text(), re.M)
    task_id = run(submit)["data"]["ibbot_task_id"]
    running.ended(task_id)
    task = run(look.replace("TASK_ID", task_id))["data"]
    assert task["status"] == "skill_completed"
    assert "<html" in running.http.get(task["result"]["files"][0]["url"]).text

import json
import subprocess
import sys
from pathlib import Path

import pytest

SKILLS = Path(__file__).parents[2] / "skills"


@pytest.fixture
def run_entry(tmp_path):
    """Runs a bundled script as the server does, with `tmp_path` as its workspace."""

    def run(script, request, *, notes=(), metadata=None, email="me@example.com", **fields):
        task = {
            "task_id": "task_1",
            "user_id": "me",
            "s_id": None,
            "instruction": f"{request} [用户偏好信息:邮箱 {email}]",
            "request": request,
            "requirements": [],
            "language": "en" if request.isascii() else "zh",
            "preferences": {
                "email": email,
                "address": "北京市朝阳区",
                "metadata": metadata or {},
                "notes": [{"summary": note, "category": "general"} for note in notes],
            },
            "files_url": "http://localhost/files/abc/",
            "earlier": [],
            "results": [],
            **fields,
        }
        return subprocess.run(
            [sys.executable, "-I", SKILLS / script],
            input=json.dumps(task, ensure_ascii=False),
            cwd=tmp_path,
            env={"LC_ALL": "C"},
            capture_output=True,
            encoding="utf-8",
            timeout=30,
        )

    return run

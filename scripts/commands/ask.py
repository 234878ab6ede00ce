"""`ibbot ask`."""

import sys
from argparse import Namespace
from typing import Any

from domain.text import language_of
from scripts.client import Client, TokenRefused, connect
from scripts.problems import Problem
from scripts.settings import Settings


def run(arguments: Namespace, settings: Settings) -> int:
    text = " ".join(arguments.text)
    client = connect(arguments, settings, language_of(text))
    try:
        me = client.call("GET", "/api/auth/me")
    except TokenRefused:
        if arguments.token:
            raise
        raise Problem("admin.token was revoked; restart the server for a new one, or give --token") from None
    default_user = me["user_id"] if me["role"] in ("user", "member") else "me"
    request = {"user_id": arguments.user or default_user, "input": text, "s_id": arguments.session}
    task_id = client.call("POST", "/ibbot/process", json=request)["data"]["ibbot_task_id"]
    try:
        task = _follow(client, task_id)
    except KeyboardInterrupt:
        _tell(client.call("POST", "/ibbot/task/cancel", json={"task_id": task_id})["msg"])
        raise
    print(task["reply"])
    for file in task["result"]["files"] if task["result"] else []:
        if file["url"] not in task["reply"]:
            print(f"{file['name']}: {file['url']}")
    return 0 if task["status"].endswith("completed") else 1


def _follow(client: Client, task_id: str) -> Any:
    """Watches the task until it has a run, and then the run, which ends in the same commit as the task."""
    stream, shown = task_id, set()
    while True:
        for _ in client.changes(stream):
            task = client.call("GET", "/ibbot/task", params={"task_id": task_id})["data"]
            if task["reply"] is not None:
                return task
            for line in _progress(task):
                if line not in shown:
                    shown.add(line)
                    _tell(line)
            if task["question"]:
                client.call("POST", "/ibbot/task/answer", json={"task_id": task_id, "answer": _answer(task)})
            if task["rtagent_task_id"] not in (None, stream):
                stream = task["rtagent_task_id"]
                break


def _progress(task: Any) -> list[str]:
    lines = [f"{task['task_id']}: {task['status']} {' '.join(task['skill_names'])}".rstrip()]
    if task["progress"] or task["progress_note"]:
        lines.append(f"{task['progress']}% {task['progress_note']}".rstrip())
    return lines + [f"! {warning}" for warning in task["warnings"]]


def _answer(task: Any) -> str:
    _tell(task["question"])
    while True:
        _tell("> ", end="")
        typed = sys.stdin.readline()
        if not typed:
            raise Problem(f"{task['task_id']} is still waiting for an answer: send one to /ibbot/task/answer")
        if typed.strip():
            return typed.strip()


def _tell(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)

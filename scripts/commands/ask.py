"""`ibbot ask`."""

import sys
import time
from argparse import Namespace
from typing import Any

from domain.text import language_of
from scripts.client import Client, TokenRefused, connect
from scripts.problems import Problem
from scripts.settings import Settings

POLL_SECONDS = 0.1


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
        print(client.call("POST", "/ibbot/task/cancel", json={"task_id": task_id})["msg"], file=sys.stderr)
        raise
    print(task["reply"])
    for file in task["result"]["files"] if task["result"] else []:
        if file["url"] not in task["reply"]:
            print(f"{file['name']}: {file['url']}")
    return 0 if task["status"].endswith("completed") else 1


def _follow(client: Client, task_id: str) -> Any:
    shown = None
    while (task := client.call("GET", "/ibbot/task", params={"task_id": task_id})["data"])["reply"] is None:
        if task["status"] != shown:
            shown = task["status"]
            print(f"{task_id}: {shown} {' '.join(task['skill_names'])}".rstrip(), file=sys.stderr)
        time.sleep(POLL_SECONDS)
    return task

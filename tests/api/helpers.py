"""Small tools for the API's tests."""

import itertools
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

from handlers.accounts.commands import issue_token
from scripts.database import as_operator
from tests.support.server import data

PASSWORD = "correct horse battery"
UPDATE = "/ibbot/preferences/update"

_numbers = itertools.count(1)


class Like:
    """Equal to any text that the pattern matches."""

    def __init__(self, pattern):
        self.pattern = pattern

    def __eq__(self, other):
        return isinstance(other, str) and re.fullmatch(self.pattern, other) is not None

    def __repr__(self):
        return f"Like({self.pattern!r})"


MOMENT = Like(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
TASK_ID, RUN_ID = Like(r"ibbot_\d{13}_[0-9a-z]{6}"), Like(r"rtagent_\d{13}_[0-9a-z]{6}")


def fresh(prefix):
    return f"{prefix}{next(_numbers):08}"


def refusal(response):
    """Its status and code, once it is seen to have the shape of every error."""
    body = response.json()
    assert response.headers["Content-Type"] == "application/json"
    assert body == {"ret": False, "msg": Like("(?s).+"), "code": Like("[a-z_]+")}
    return response.status_code, body["code"]


def at_once(count, send):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(send, range(count)))


def operate(server, command, *arguments):
    """What an `ibbot` command does to the database, without the wait for a new process."""
    with server.storage() as storage:
        return as_operator(storage, lambda tx: command(tx, *arguments))


def token_for(server, role, name=None):
    return operate(server, issue_token, name or fresh(role), role)


def register(server, **more):
    """The tokens of a new account, with its phone number."""
    phone = fresh("139")
    response = server.post("/api/auth/register", {"phone": phone, "password": PASSWORD, **more}, token="")
    assert response.status_code == 200, response.text
    return response.json() | {"phone": phone}


def log_in(server, phone, password=PASSWORD, address=None):
    """A proxy on the same machine may say where a request came from."""
    headers = {"X-Forwarded-For": address} if address else None
    return server.post("/api/auth/login", {"phone": phone, "password": password}, "", headers)


def listed(server, user_id, **filters):
    return data(server.get("/ibbot/tasks", user_id=user_id, **filters))


def preferences(server, user_id):
    return data(server.get("/ibbot/preferences", user_id=user_id))


def post_bytes(server, path, content, **headers):
    return server.request("POST", path, headers=headers, content=content)


def send_and_hang_up(server, head, body):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall("\r\n".join([*head, "", json.dumps(body)]).encode())

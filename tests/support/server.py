"""A real `ibbot serve`, in a folder of its own."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from scripts.database import SCHEMA
from store.storage import Storage
from tests.support.programs import eventually, free_port

IBBOT = str(Path(sys.executable).with_name("ibbot"))
SECRET_KEY = "a key that is long enough to sign test tokens"


class Ibbot:
    def __init__(self, folder, database=None, model=None, program=(IBBOT,), **settings):
        """`database` is a PostgreSQL URL, or None for SQLite. Other settings go by their own names."""
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.database = database
        self.settings = {name: str(value) for name, value in settings.items()}
        if database:
            self.settings = {"IBBOT_DATABASE_URL": database, "IBBOT_SECRET_KEY": SECRET_KEY} | self.settings
        if model:
            self.settings = {"IBBOT_MODEL": "scripted", "OPENAI_BASE_URL": model.url} | self.settings
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=30, trust_env=False, verify=False)
        self.program = program
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    @property
    def environment(self):
        return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"} | self.settings

    @property
    def output(self):
        return (self.folder / "server.log").read_text()

    def start(self):
        with (self.folder / "server.log").open("a") as log:
            starts = self.output.count("is listening")
            command = [*self.program, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)
        eventually(lambda: self.output.count("is listening") > starts or self.process.poll() is not None, 60)
        assert self.output.count("is listening") > starts, self.output
        self.admin_token = (self.folder / "data/admin.token").read_text().strip()
        return self

    def stop(self, how=signal.SIGTERM):
        process = self.process  # another thread may start the next one as soon as this has ended
        if process and process.poll() is None:
            process.send_signal(how)
            try:
                process.wait(20)
            finally:
                process.kill()

    def stop_with_its_children(self):
        """As a supervisor does that signals a whole control group."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        self.stop()

    def kill(self):
        self.stop(signal.SIGKILL)

    def command(self, *arguments, stdin=""):
        """Runs `ibbot …` beside the server."""
        options = {"cwd": self.folder, "env": self.environment, "input": stdin, "timeout": 120}
        return subprocess.run([IBBOT, *map(str, arguments)], capture_output=True, text=True, **options)

    def token(self, name, role):
        done = self.command("token", name, "--role", role)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def request(self, method, path, token=None, headers=None, **options):
        """As the admin, unless a token is given; with none if that is empty."""
        token = self.admin_token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        return self.http.request(method, path, headers=headers, **options)

    def get(self, path, token=None, headers=None, **params):
        return self.request("GET", path, token, headers, params=params or None)

    def post(self, path, body=None, token=None, headers=None):
        return self.request("POST", path, token, headers, json=body)

    def submit(self, text, user_id="user123", token=None, **more):
        return data(self.post("/ibbot/process", {"user_id": user_id, "input": text, **more}, token))["ibbot_task_id"]

    def execute(self, instruction, skills=("aiweb-skill.md",), user_id="user123", token=None, **more):
        body = {"user_id": user_id, "instruction": instruction, "skills": list(skills), **more}
        return data(self.post("/rtagent/task/execute", body, token))["task_id"]

    def task(self, task_id):
        return data(self.get("/ibbot/task", task_id=task_id))

    def task_when(self, task_id, test, seconds=30):
        return eventually(lambda: test(task := self.task(task_id)) and task, seconds)

    def ended(self, task_id, seconds=30):
        return self.task_when(task_id, lambda t: t["status"].endswith(("completed", "failed", "cancelled")), seconds)

    @contextmanager
    def storage(self):
        storage = Storage(self.database or self.folder / "data/ibbot.db", SCHEMA)
        try:
            yield storage
        finally:
            storage.db.disconnect()

    def records(self, stream=None):
        """Straight from the log: all of it, or one stream."""
        with self.storage() as storage:
            return storage.history(stream) if stream else storage.page(0, limit=10**7)

    def topics(self, stream=None):
        return [record.event.topic() for record in self.records(stream)]


def ibbot_with(module, **constants):
    """A `program` in which some of a module's constants are changed, so that a test need not sit out a long wait."""
    change = (
        f"import {module} as module; assert vars(module).keys() >= {set(constants)}; vars(module).update({constants})"
    )
    return [sys.executable, "-I", "-c", f"{change}; from scripts.main import main; main()"]


def data(response):
    assert response.status_code == 200, response.text
    assert response.json()["ret"] is True
    return response.json()["data"]

"""Three real nodes on one PostgreSQL, with all that they talk to, and ways to hurt them."""

import random
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.support.board import WRITER_OVER_XMPP, set_up, verdict
from tests.support.model import ScriptedModel, call, in_turn, intent
from tests.support.narrator import as_told, question
from tests.support.outside import Mailbox, Site
from tests.support.postgres import Postgres
from tests.support.prosody import Prosody
from tests.support.proxy import Proxy
from tests.support.server import Ibbot

LEASE = 2
MARK = re.compile(r"mark\d+x")
AGENTS = f'owner = "dad@localhost"\n{WRITER_OVER_XMPP}'
WITHOUT_A_FENCE = """
from domain.aggregate import Aggregate
from handlers.tracker import Tracker
from scripts.main import main

async def never(*_): ...

Aggregate.is_held, Tracker._stop_lost_work = (lambda *_: True), never
main()
"""


class Cluster:
    def __init__(self, stack: ExitStack, folder: Path, seed: int, *, has_fence=True):
        self.chance = random.Random(seed)
        self.postgres, self.prosody = stack.enter_context(Postgres(durable=True)), stack.enter_context(Prosody())
        self.mailbox, self.site = stack.enter_context(Mailbox()), stack.enter_context(Site())
        self.model = stack.enter_context(ScriptedModel())
        self.proxy = stack.enter_context(Proxy(self.postgres.port))
        self.prosody.register("kanban", "writer", "dad")
        self._script()
        url = self.postgres.new_database()
        urls = [url, url, url.replace(str(self.postgres.port), str(self.proxy.port), 1)]
        settings = self.mailbox.settings | {
            "IBBOT_HTTP_ALLOW": self.site.url,
            "IBBOT_LEASE": f"{LEASE}s",
            "IBBOT_SHELL": "off",
            "XMPP_PASSWORD": Prosody.PASSWORD,
        }
        agents = AGENTS.format(port=self.prosody.port)
        self.nodes = [Ibbot(set_up(folder / f"node{n}", agents), urls[n], self.model, **settings) for n in range(3)]
        for node in self.nodes:
            node.program = node.program if has_fence else [sys.executable, "-I", "-c", WITHOUT_A_FENCE]
            stack.callback(node.kill)
        with ThreadPoolExecutor() as pool:  # all at once, on an empty database
            list(pool.map(Ibbot.start, self.nodes))

    @property
    def faults(self):
        return [self.kill_a_node, self.freeze_a_node, self.crash_postgres, self.cut_commits, self.restart_prosody]

    def kill_a_node(self):
        node = self.chance.choice(self.nodes)
        node.kill()
        node.start()

    def freeze_a_node(self):
        node = self.chance.choice(self.nodes)
        node.process.send_signal(signal.SIGSTOP)
        time.sleep(self.chance.uniform(0.5, 2) * LEASE)
        node.process.send_signal(signal.SIGCONT)

    def crash_postgres(self):
        self.postgres.stop()
        self.postgres.start()

    def cut_commits(self):
        where = self.chance.choice(["before", "after"])
        self.proxy.cut = lambda data: where if b"COMMIT" in data else None
        time.sleep(0.3)
        self.proxy.cut = lambda data: None

    def restart_prosody(self):
        self.prosody.stop()
        self.prosody.start()

    def _script(self):
        def run(asked):
            time.sleep(0.1)  # so that faults find work in flight
            mark = MARK.search(asked.messages[1]["content"])[0]
            return in_turn(
                call("write_file", path="a.txt", content=mark),
                call("http_request", method="POST", url=self.site.url, body=mark),
                call("send_mail", to="a@example.com", subject=mark, body="b"),
                "Done.",
            )

        answers = {
            "intent": intent("mail-skill.md"),
            "run": run,
            "triage": verdict("execute", skills=["mail-skill.md"]),
        }
        for purpose, answer in (
            answers | {"interview": question, "memoir": as_told, "title": {"title": "往事"}}
        ).items():
            self.model.always(purpose, answer)

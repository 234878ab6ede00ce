"""How soon an assignment reaches the handler's model over XMPP, and what a page costs on a small and a large board."""

import random
import time
from statistics import median

from benchmarks.load import catch_up, milliseconds
from benchmarks.rig import DATABASES, Rig
from benchmarks.table import heading, row
from domain.card import OWNER
from handlers.kanban.board import Board, Change
from handlers.kanban.roster import Agent, Roster
from store.writer import Writer
from tests.support.board import WRITER_OVER_XMPP, BoardClient, set_up, verdict
from tests.support.commands import commit
from tests.support.model import ScriptedModel
from tests.support.programs import eventually
from tests.support.prosody import Prosody
from tests.support.server import Ibbot

ASSIGNMENTS = 100
PAGE = {"status": "blocked", "assignee": "a1", "limit": 50}


def assignment_to_model(rig: Rig, database: str) -> float:
    with rig.place(database) as (folder, url), Prosody() as prosody, ScriptedModel() as model:
        prosody.register("kanban", "writer")
        set_up(folder, WRITER_OVER_XMPP.format(port=prosody.port))
        reached, waits = [], []
        model.always("triage", lambda asked: reached.append(time.perf_counter()) or verdict("reassign"))
        with Ibbot(folder, url, model, XMPP_PASSWORD=Prosody.PASSWORD) as ibbot:
            eventually(lambda: ibbot.get("/api/agents").json()[0]["connected"])
            board = BoardClient(ibbot)
            for number in range(ASSIGNMENTS):
                started = time.perf_counter()
                card_id = board.create(assignee="writer")
                eventually(lambda: len(reached) > number)  # noqa: B023
                waits.append(reached[number] - started)
                board.settled(card_id)
    return 1000 * median(waits)


def page_costs(rig: Rig, database: str) -> list[float]:
    board = Board(Roster(agents={f"a{n}": Agent(name=f"a{n}", external=True) for n in range(4)}))
    chance = random.Random(0)

    def create(tx) -> None:
        status, assignee = chance.choice(["ready", "blocked", "done"]), f"a{chance.randrange(4)}"
        board.create(
            tx, OWNER, Change(title=f"卡片 {chance.random()}", body="说明" * 50, status=status, assignee=assignee)
        )

    with rig.server(database) as ibbot, ibbot.storage() as storage:
        writer, costs = Writer(storage), []
        for thousands in (1, 99):
            for _ in range(thousands * 4):
                commit(writer, *[create] * 250)
                writer.take_news()
            catch_up(ibbot)
            costs.append(milliseconds(lambda: ibbot.get("/api/kanban", **PAGE).raise_for_status()))
    return costs


def main(rig: Rig) -> None:
    heading("Database", "Assignment to model call", "A filtered page of 1,000 cards", "Of 100,000", "Ratio")
    for database in DATABASES:
        wait, (small, large) = assignment_to_model(rig, database), page_costs(rig, database)
        row(database, f"{wait:.0f} ms", f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.2f}x")

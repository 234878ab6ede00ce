"""Fills a log with what a server's life leaves: whole tasks with a file each, cards, memoirs and preferences.

Every log starts with the same tasks of USUAL_USER and sittings of NARRATOR, so that what is read of them is the same
size in each. BUSY_USER has one task for every 20 events.
"""

import json
import random
import sys
from functools import partial
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

from domain.access import Caller
from domain.aggregate import claim
from domain.card import OWNER
from domain.conversation import INTERVIEW, Line, Replied
from domain.life import STAGES, Draft
from domain.memoir import WRITING
from domain.memoir_events import ChapterTitled, MessageWritten
from domain.passage import Passage, PassageWritten
from domain.run import RUN, ModelAnswered, Profile, RunBriefed, RunCompleted, SavedFile, ToolCall, ToolFinished
from domain.task import ANALYSIS, Intent, TaskAnalysed, TaskDispatched
from domain.usage import ModelCall
from handlers.kanban.board import Board, Change
from handlers.kanban.roster import Agent, Roster
from handlers.memoir import commands as memoirs
from handlers.tasks import commands as tasks
from handlers.tasks.journal import keep_files
from scripts.database import SCHEMA
from store.following import follow
from store.storage import Storage
from store.writer import Writer
from tests.support.commands import ADMIN, commit, set_metadata

USUAL_USER, BUSY_USER, NARRATOR = "usual", "busy", "narrator"
RARE_WORD = "独角兽"  # in 20 cards of any log

BOARD = Board(Roster(agents={"remote": Agent(name="remote", external=True)}))
SKILLS = ("aiweb-skill.md",)
CALLS = (ModelCall("run", "model", 2000, 300, 4000),)

chance = random.Random(0)
VOCABULARY = ["".join(chr(0x4E00 + chance.randrange(2500)) for _ in range(2)) for _ in range(5000)]  # commonest first
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def words(count: int) -> str:
    return "".join(chance.choices(VOCABULARY, cum_weights=_ZIPF, k=count)) + "。"


def claimed(tx, state, kind):
    return tx.append(state, claim(state, kind, "node", tx.now))


def task(tx, user: str = "") -> None:
    user, text, page, run_id = user or f"user{chance.randrange(2000)}", words(10), words(150), tx.new_id("rtagent")
    state = claimed(tx, tasks.submit(tx, ADMIN, user, text, "s"), ANALYSIS)
    intent = Intent(is_skill_task=True, skill_names=SKILLS, user_intent=text)
    tx.append(state, [TaskAnalysed(intent, "model", CALLS), TaskDispatched(run_id, text, SKILLS)])
    details = {"instruction": text, "skills": SKILLS, "s_id": "s", "outward": True, "parent": state.id}
    run = claimed(tx, tasks.start_run(tx, run_id, user, request=text, **details), RUN)
    file, reply = SavedFile(sha256(page.encode()).hexdigest(), len(page)), words(20)
    write = ToolCall("call_1", "write_file", json.dumps({"path": "index.html", "content": page}, ensure_ascii=False))
    steps = [
        RunBriefed(by="model", skills={}, tools=("write_file",), profile=Profile(), earlier=(), files={}),
        ModelAnswered("", (write,), None, CALLS),
        ToolFinished("call_1", "write_file", "ok", "Wrote index.html", {"index.html": file}),
        ModelAnswered(reply, (), None, CALLS),
        RunCompleted(reply),
    ]
    keep_files(tx, tasks.end_run(tx, run, steps), {file.hash: page.encode()})


def card(tx, title: str = "") -> None:
    card_id = BOARD.create(tx, OWNER, Change(title=title + words(5), body=words(30), assignee="remote")).id
    BOARD.comment(tx, OWNER, card_id, words(15))
    BOARD.update(tx, OWNER, card_id, Change(body=words(30), status=chance.choice(["done", "blocked"])))


def sitting(tx, user: str = "") -> None:
    narrator = Caller("account", user or f"narrator{chance.randrange(200)}", "member")
    conversation = memoirs.open_conversation(tx, narrator, "zh")
    for _ in range(3):
        text, stage = words(20), chance.choice(STAGES)
        memoirs.tell(tx, narrator, conversation.id, text, None)
        state = claimed(tx, tx.get(type(conversation), conversation.id), INTERVIEW)
        tx.append(state, [Replied((Line(tx.new_id("m"), words(12)),), None, state.position, "model", CALLS)])
        memoir = claimed(tx, memoirs.memoir_of(tx, narrator), WRITING)
        written = PassageWritten(Draft(stage, text), conversation.id, ("m",))
        tx.append(Passage(id=tx.new_id("passage"), owner=narrator.user_id), [written])
        titled = [ChapterTitled(stage, words(3), "model")] if memoir.chapter(stage).passages < 16 else []
        tx.append(memoir, [MessageWritten(memoir.unwritten[0], (stage,), "model", CALLS), *titled])


def preference(tx) -> None:
    set_metadata(f"user{chance.randrange(2000)}", theme=words(1))(tx)


def fill(storage: Storage, events: int) -> None:
    writer, busy_tasks = Writer(storage), 0

    def append(*decisions) -> None:
        for command in commit(writer, *decisions):
            assert command.error is None, command.error
        writer.take_news()

    append(
        *[partial(task, user=USUAL_USER)] * 30,
        *[partial(sitting, user=NARRATOR)] * 20,
        *[partial(card, title=RARE_WORD)] * 20,
    )
    while writer.head.position < events or busy_tasks < events // 20:
        due = min(writer.head.position, events) // 20 - busy_tasks
        append(*chance.choices([task, card, sitting, preference], [6, 12, 2, 4], k=events // 5000 + 10))
        append(*[partial(task, user=BUSY_USER)] * due)
        busy_tasks += due
    for view in storage.views:
        while view.follows and follow(storage, view) < writer.head.position:
            pass


if __name__ == "__main__":  # a process of its own, or the commands that are measured would start at its size
    fill(Storage(Path(sys.argv[1], "data/ibbot.db"), SCHEMA), int(sys.argv[2]))

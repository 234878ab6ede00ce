"""DBOS doing a task's steps behind the same route: intent, a model turn, one file, a last model turn.

It has ibbot's own shortcut through the `openai` client, and checks no token and keeps no view or chain. THREADED=1
runs each workflow in a thread, in place of a coroutine. Its SQLite is put in WAL mode, and syncs every commit.
"""

import json
import os
import sqlite3
from pathlib import Path
from typing import Any

import httpx2
import msgspec
import openai
from dbos import DBOS
from litestar import Litestar, get, post
from litestar.params import JSONBody
from msgspec import Struct

THREADED = os.environ["THREADED"] == "1"
FOLDER = Path(os.environ["FOLDER"])
MODEL = {"base_url": os.environ["MODEL"], "api_key": "none"}
SKILL = (Path(__file__).parents[2] / "skills/aiweb-skill.md").read_text()

if not (url := os.environ["DATABASE"]):
    sqlite3.connect(FOLDER / "dbos.db").execute("PRAGMA journal_mode = WAL").connection.close()
    url = f"sqlite:///{FOLDER}/dbos.db"
config = {"name": "peer", "system_database_url": url, "log_level": "WARNING", "max_executor_threads": 64}
DBOS(config=config | {"sys_db_pool_size": int(os.environ["POOL"])})

blocking = openai.OpenAI(**MODEL)
concurrent = openai.AsyncOpenAI(**MODEL, http_client=openai.DefaultAioHttpClient())


def _request(purpose: str, text: str, *later: dict[str, Any]) -> dict[str, Any]:
    system = SKILL if purpose == "run" else "Which skill does this ask for?"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}, *later]
    headers = {"Content-Type": "application/json", "X-Ibbot-Purpose": purpose}
    content = msgspec.json.encode({"model": "m", "messages": messages})
    return {
        "path": "/chat/completions",
        "cast_to": httpx2.Response,
        "content": content,
        "options": {"headers": headers},
    }


def _message(response: httpx2.Response) -> dict[str, Any]:
    return msgspec.json.decode(response.content)["choices"][0]["message"]


@DBOS.step()
def ask(*request: Any) -> dict[str, Any]:
    return _message(blocking.post(**_request(*request)))


@DBOS.step()
async def ask_concurrently(*request: Any) -> dict[str, Any]:
    return _message(await concurrent.post(**_request(*request)))


def write_file(turn: dict[str, Any]) -> dict[str, Any]:
    [call] = turn["tool_calls"]
    arguments, folder = json.loads(call["function"]["arguments"]), FOLDER / DBOS.workflow_id
    folder.mkdir(exist_ok=True)
    (folder / arguments["path"]).write_text(arguments["content"])
    return {"role": "tool", "tool_call_id": call["id"], "content": "Wrote it"}


@DBOS.workflow()
def task(user_id: str, text: str) -> str:
    assert json.loads(ask("intent", text)["content"])["is_skill_task"]
    turn = ask("run", text)
    return ask("run", text, turn, DBOS.run_step(None, write_file, turn))["content"]


@DBOS.workflow()
async def concurrent_task(user_id: str, text: str) -> str:
    assert json.loads((await ask_concurrently("intent", text))["content"])["is_skill_task"]
    turn = await ask_concurrently("run", text)
    return (await ask_concurrently("run", text, turn, await DBOS.run_step_async(None, write_file, turn)))["content"]


class Ask(Struct):
    user_id: str
    input: str


@post("/ibbot/process", status_code=200, sync_to_thread=True)
def process(data: JSONBody[Ask]) -> dict[str, Any]:
    return {"ret": True, "data": {"ibbot_task_id": DBOS.start_workflow(task, data.user_id, data.input).workflow_id}}


@post("/ibbot/process", status_code=200)
async def process_concurrently(data: JSONBody[Ask]) -> dict[str, Any]:
    handle = await DBOS.start_workflow_async(concurrent_task, data.user_id, data.input)
    return {"ret": True, "data": {"ibbot_task_id": handle.workflow_id}}


@get("/ibbot/status", sync_to_thread=True)
def status() -> dict[str, Any]:
    """Only whether any has yet to end well, which is far cheaper than counting those that have."""
    unfinished = DBOS.list_workflows(status=["PENDING", "ERROR"], limit=1, load_input=False, load_output=False)
    failed = sum(workflow.status == "ERROR" for workflow in unfinished)
    return {"data": {"ibbot_task_stats": {"total": len(unfinished), "completed": 0, "failed": failed}}}


app = Litestar(
    [process if THREADED else process_concurrently, status], on_startup=[lambda: DBOS.launch()], logging_config=None
)

"""`ibbot doctor`: tries each thing that the server depends on, and says how to mend what fails."""

from argparse import Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from domain.errors import Refusal
from handlers.outside.errors import ToolFailed
from handlers.outside.shell import Sandbox
from handlers.outside.xmpp import Link, LinkDown
from handlers.prompts import prompt
from handlers.tools.steering import ReportProgress
from handlers.tools.tool import declaration
from scripts import outside
from scripts.agents_file import load_roster
from scripts.data_folder import DataFolder
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from scripts.skill_library import skill_library


class NotSetUp(Exception):
    """Left out on purpose, as far as we can tell, so not a fault."""


def run(arguments: Namespace, settings: Settings) -> int:
    return anyio.run(_examine, settings)


async def _examine(settings: Settings) -> int:
    faults = 0
    for name, (check, remedy) in _CHECKS.items():
        try:
            verdict = f"ok    {await check(settings)}"
        except NotSetUp as absent:
            verdict = f"off   {absent}"
        except (Problem, Refusal, ToolFailed, OSError) as fault:
            verdict = f"FAIL  {fault}\n{'':16}{remedy}"
            faults += 1
        print(f"{name:<10}{verdict}", flush=True)
    return 1 if faults else 0


async def _database(settings: Settings) -> str:
    file = DataFolder(settings.ibbot_data_dir).database
    if not settings.ibbot_database_url and not file.exists():
        raise NotSetUp(f"there is none yet at {file}; `ibbot serve` makes it")
    with opened(settings) as storage, storage.db.locked() as head:
        return f"{storage.db.label}, {head.position} events"


async def _skills(settings: Settings) -> str:
    skills = skill_library(settings).scan()
    if broken := [skill.id for skill in skills.all if skill.problem]:
        raise Problem(f"not usable: {', '.join(broken)}")
    return f"{len(skills.all)} usable"


async def _model(settings: Settings) -> str:
    if not settings.ibbot_model:
        raise NotSetUp("rules answer; set IBBOT_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY to use a model")
    model = outside.model(settings)
    try:
        asked = [{"role": "user", "content": prompt("handlers.model", "check", tool=ReportProgress.name)}]
        answer = await model.answer("run", asked, tools=[declaration(ReportProgress)])
    finally:
        await model.close()
    if not answer.tool_calls:
        raise Problem(f"{model.name} answers, but did not call a tool when asked to, so it cannot run skills")
    return f"{model.name} answers and calls tools ({answer.calls[0].milliseconds} ms)"


async def _smtp(settings: Settings) -> str:
    mailer = outside.mailer(settings)
    if mailer is None:
        raise NotSetUp("mail is only drafted; set IBBOT_SMTP_URL and IBBOT_MAIL_FROM to send it")
    await mailer.try_out()
    return "the mail server lets us in; nothing was sent"


async def _xmpp(settings: Settings) -> str:
    roster = load_roster(settings)
    installed = skill_library(settings).scan()
    for agent in roster.agents.values():
        if absent := [name for name in agent.skills or () if not installed.find(name)]:
            raise Problem(f"agents.{agent.name}.skills names {absent[0]}, which is not installed")
    if roster.board is None:
        raise NotSetUp(
            f"agents work from the log alone ({', '.join(roster.agents)}); add [xmpp] to agents.toml for DMs"
        )
    logins = [roster.board, *(agent.login for agent in roster.agents.values() if agent.login)]
    for login in logins:
        try:
            await Link(login, roster.server).try_out()
        except LinkDown as reason:
            raise Problem(f"{login.jid}: {reason}") from None
    return f"logged in as {', '.join(login.jid for login in logins)}"


async def _sandbox(settings: Settings) -> str:
    shell = outside.shell(settings)
    if shell is None:
        raise NotSetUp("IBBOT_SHELL is off, so skills run no commands")
    if not isinstance(shell, Sandbox):
        return "none: IBBOT_SHELL is unconfined, so a model's commands can do whatever this user can"
    if problem := shell.problem():
        raise Problem(problem)
    with TemporaryDirectory() as folder:
        done = await shell.run("python3 --version", Path(folder), [])
    if done.code:
        raise Problem(f"Python does not start in it: {done.stderr}")
    return f"bubblewrap, with {done.stdout}"


_CHECKS: dict[str, tuple[Callable[[Settings], Awaitable[str]], str]] = {
    "database": (_database, "Check IBBOT_DATABASE_URL or IBBOT_DATA_DIR. `ibbot serve` sets up an empty database."),
    "skills": (_skills, "`ibbot skills` gives each one's reason."),
    "model": (_model, "Check IBBOT_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY. The model must support tool calls."),
    "smtp": (
        _smtp,
        "Check IBBOT_SMTP_URL: smtps://USER:PASSWORD@HOST for port 465, smtp+starttls://… for 587. "
        "Write @ in USER as %40. QQ Mail and 163 want an authorisation code as the password.",
    ),
    "xmpp": (_xmpp, "Check agents.toml, and that each account exists (prosodyctl register NAME DOMAIN PASSWORD)."),
    "sandbox": (
        _sandbox,
        "Install bubblewrap (apt-get install bubblewrap) and allow it user namespaces, or set IBBOT_SHELL=off.",
    ),
}

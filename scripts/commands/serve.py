"""`ibbot serve`."""

import errno
import gc
import resource
import shlex
import signal
import socket
import sys
from argparse import Namespace
from contextlib import nullcontext, suppress
from ipaddress import ip_address

import uvloop

from domain.account import token_key
from domain.hosts import is_loopback
from handlers.accounts.commands import issue_token, token_hash
from handlers.kanban.roster import Roster
from projections import accounts
from scripts import outside
from scripts.agents_file import load_roster
from scripts.data_folder import DataFolder, read, write
from scripts.database import as_operator, opened
from scripts.logs import start_logging
from scripts.problems import Problem
from scripts.settings import Settings
from scripts.web_server import BACKLOG, WebServer
from scripts.wiring import application
from store.storage import Storage


def run(arguments: Namespace, settings: Settings) -> None:
    _check(arguments, settings)
    roster = load_roster(settings)
    start_logging()
    folder = DataFolder(settings.ibbot_data_dir)
    with _listen(arguments.host, arguments.port) as listener:
        folder.create()
        settings.task_dir.mkdir(0o700, parents=True, exist_ok=True)
        with (
            nullcontext() if settings.ibbot_database_url else folder.sole_server(),
            opened(settings, create=True) as storage,
        ):
            _ensure_admin_token(storage, folder)
            uvloop.run(_serve(settings, roster, storage, folder, listener))


async def _serve(
    settings: Settings, roster: Roster, storage: Storage, folder: DataFolder, listener: socket.socket
) -> None:
    url = _url_of(listener)
    secret_key = settings.ibbot_secret_key or folder.signing_key()
    async with application(settings, roster, storage, secret_key, settings.ibbot_public_url or url) as app:
        server = WebServer(app, listener)
        for stop in (signal.SIGINT, signal.SIGTERM):
            # uvicorn raises the signal again when it has stopped, which would end us before the work is handed over.
            signal.signal(stop, server.handle_exit)
        _tune_interpreter()
        with folder.serving_at(url):
            _announce(settings, storage, folder, listener)
            await server.serve([listener])


def _check(arguments: Namespace, settings: Settings) -> None:
    outside.mailer(settings)
    if settings.ibbot_trust_local and not is_loopback(arguments.host):
        raise Problem(f"IBBOT_TRUST_LOCAL works only on a loopback address, not on {arguments.host}")
    if settings.ibbot_database_url and not settings.ibbot_secret_key:
        raise Problem("PostgreSQL needs IBBOT_SECRET_KEY, the same on every node; `openssl rand -hex 32` makes one")
    if settings.ibbot_model and not (settings.openai_base_url or settings.openai_api_key):
        raise Problem("IBBOT_MODEL needs OPENAI_BASE_URL, or OPENAI_API_KEY for OpenAI itself")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Problem(
                f"port {port} is in use, perhaps by another ibbot. Stop that, or choose another with --port "
                '(with make: make run ARGS="--port 8001")'
            ) from None
        raise Problem(f"cannot listen on {host}:{port}; check --host and --port ({error.strerror})") from None


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _ensure_admin_token(storage: Storage, folder: DataFolder) -> None:
    if not accounts.by_key(storage.db, token_key(token_hash(read(folder.admin_token)))):
        write(folder.admin_token, as_operator(storage, lambda tx: issue_token(tx, "admin", "admin")))


def _tune_interpreter() -> None:
    sys.setswitchinterval(0.0005)  # after each statement, the writer's thread waits this long to get the GIL back
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))  # a socket is a file
    gc.freeze()  # what was imported stays, so collections need not walk it


def _announce(settings: Settings, storage: Storage, folder: DataFolder, listener: socket.socket) -> None:
    url = _url_of(listener)
    on_every_address = ip_address(listener.getsockname()[0]).is_unspecified
    request = '{"user_id": "me", "s_id": "demo", "input": "帮我创建一个网站"}'
    lines = [
        f"ibbot is listening on {url}{', and on every other address of this machine' if on_every_address else ''}",
        f"  database: {storage.db.label}",
        f"  model:    {settings.ibbot_model or 'none, so rules answer. Set IBBOT_MODEL to use one'}",
        "Try, in another terminal:",
        f"  {shlex.quote(sys.argv[0])} ask 帮我创建一个网站",
        f'  curl {url}/ibbot/process -H "Authorization: Bearer $(cat {shlex.quote(str(folder.admin_token))})" \\',
        f"    -d '{request}'",
    ]
    if sys.stdout.isatty():  # or the token would reach a log
        lines.append(f"Or open the console, logged in: {url}/#token={read(folder.admin_token)}")
    if on_every_address and not settings.ibbot_public_url:
        lines.append("Links to files will open only on this machine, until IBBOT_PUBLIC_URL says how others reach it.")
    print("\n".join(lines), flush=True)

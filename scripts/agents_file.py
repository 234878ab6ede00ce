"""Reads agents.toml into a roster. Each mistake is reported with the key that holds it."""

import os
import re
import unicodedata
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path

from domain.hosts import is_loopback
from handlers.kanban.roster import DEFAULT_ROSTER, Agent, Roster
from handlers.outside.xmpp_account import XmppLogin, XmppServer
from handlers.outside.xmpp_stanzas import bare_jid
from scripts.problems import Problem
from scripts.settings import DEFAULT_AGENTS_FILE, Settings, read_env_file
from scripts.toml_table import Table, read_table

RESERVED_NAMES = ("board", "owner")
MAX_NAME = 64


def load_roster(
    settings: Settings, environment: Mapping[str, str] = os.environ, env_file: Path = Path(".env")
) -> Roster:
    path = settings.ibbot_agents
    if not os.path.lexists(path):
        if path == Path(DEFAULT_AGENTS_FILE):
            return DEFAULT_ROSTER
        raise Problem(f"IBBOT_AGENTS names {path}, and there is no such file")
    return _Reader(path, read_env_file(env_file) | dict(environment)).roster()


class _Reader:
    def __init__(self, path: Path, variables: Mapping[str, str]) -> None:
        self._top = read_table(path)
        self._folder = path.absolute().parent
        self._variables = variables
        self._keys_by_jid: dict[str, str] = {}

    def roster(self) -> Roster:
        top = self._top
        top.allow("owner", "rooms", "xmpp", "agents")
        owner = self._jid(top, "owner")
        rooms = tuple(self._checked_jid(top, "rooms", room) for room in top.texts("rooms") or ())
        xmpp = top.table("xmpp")
        if xmpp is None:
            if rooms:
                raise top.mistake("rooms", "needs an [xmpp] table, with the board's account")
            return Roster(agents=self._agents(None), owner=owner)

        xmpp.allow("jid", "password_env", "host", "port", "tls", "ca_file")
        jid = self._jid(xmpp, "jid")
        if not jid:
            raise xmpp.mistake("jid", "is missing: it is the board's own account, such as kanban@example.com")
        server = self._server(xmpp)
        board = self._login(xmpp, jid, server)
        return Roster(agents=self._agents(server), owner=owner, rooms=rooms, board=board, server=server)

    def _server(self, xmpp: Table) -> XmppServer:
        host, port = xmpp.text("host"), xmpp.get("port", int)
        if host is not None and not _is_host(host := unicodedata.normalize("NFKC", host).lower()):
            raise xmpp.mistake("host", "must be a host name or IP address alone, with plain dots and no port")
        if port is not None and not 0 < port < 65536:
            raise xmpp.mistake("port", "must be from 1 to 65535")
        tls, ca_file = xmpp.get("tls", bool) is not False, self._file(xmpp, "ca_file")
        if ca_file and not tls:
            raise xmpp.mistake("ca_file", "has no use with tls = false")
        return XmppServer(host=host, port=port or XmppServer().port, tls=tls, ca_file=ca_file)

    def _agents(self, server: XmppServer | None) -> dict[str, Agent]:
        tables = self._top.table("agents")
        if tables is None:
            return DEFAULT_ROSTER.agents
        agents: dict[str, Agent] = {}
        for name in tables.names:
            if problem := _problem_with_name(name, agents):
                raise tables.mistake(name, problem)
            if table := tables.table(name):
                agents[name] = self._agent(name, table, server)
        return agents or DEFAULT_ROSTER.agents

    def _agent(self, name: str, table: Table, server: XmppServer | None) -> Agent:
        table.allow("description", "soul", "skills", "jid", "password_env", "external")
        external = bool(table.get("external", bool))
        for key in ("soul", "password_env"):
            if external and key in table.names:
                raise table.mistake(key, "has no use for an external agent, which runs elsewhere")
        jid = self._jid(table, "jid")
        if table.text("password_env") and server and not jid:
            raise table.mistake("jid", "is missing, though password_env is given")
        return Agent(
            name=name,
            description=table.text("description") or "",
            soul=self._soul(table),
            skills=table.texts("skills"),
            external=external,
            jid=jid,
            login=self._login(table, jid, server) if server and jid and not external else None,
        )

    def _login(self, table: Table, jid: str, server: XmppServer) -> XmppLogin:
        host = server.host or jid.partition("@")[2]
        if not server.tls and not is_loopback(host):
            raise self._top.mistake("xmpp.tls", f"may be false only for a server on this machine, and {host} is not")
        variable = table.text("password_env")
        if not variable:
            raise table.mistake("password_env", f"is missing: it names the variable that holds the password of {jid}")
        password = self._variables.get(variable) or self._variables.get(variable.upper())
        if not password:
            # It is shown only if it looks like a variable: someone may have put the password itself here.
            shown = variable if re.fullmatch("[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", variable) else "a variable"
            raise table.mistake("password_env", f"names {shown}, which is not set in the environment or .env")
        return XmppLogin(jid, password)

    def _jid(self, table: Table, key: str) -> str | None:
        text = table.text(key)
        return None if text is None else self._checked_jid(table, key, text)

    def _checked_jid(self, table: Table, key: str, text: str) -> str:
        plain = unicodedata.normalize("NFKC", text).replace("。", ".")
        jid = bare_jid(plain)
        if not jid or "/" in plain or "@" not in jid or not _is_host(jid.partition("@")[2].strip("[]")):
            raise table.mistake(key, f"must be an address such as name@example.com, with no /resource, not {text!r}")
        if jid in self._keys_by_jid:
            raise table.mistake(key, f"repeats {jid}, which {self._keys_by_jid[jid]} already has")
        self._keys_by_jid[jid] = table.full_name(key)
        return jid

    def _soul(self, table: Table) -> Path | None:
        path = self._file(table, "soul")
        try:
            if path:
                path.read_text("utf-8")
        except UnicodeDecodeError:
            raise table.mistake("soul", f"names {path}, which is not UTF-8 text: save it as UTF-8") from None
        return path

    def _file(self, table: Table, key: str) -> Path | None:
        text = table.text(key)
        if text is None:
            return None
        try:
            path = self._folder / Path(text).expanduser()
            path.open("rb").close()
        except (OSError, RuntimeError, ValueError) as error:  # the last two: an unknown ~user, and a NUL
            raise table.mistake(key, f"names a file that cannot be read: {error}") from None
        return path


def _problem_with_name(name: str, others: Mapping[str, Agent]) -> str | None:
    # Marks count as letters, since scripts such as Devanagari write their vowels with them.
    is_word = all(char in "_-" or unicodedata.category(char).startswith(("L", "M", "Nd")) for char in name)
    if not is_word or not 0 < len(name) <= MAX_NAME:
        return f"must be a name of up to {MAX_NAME} letters, digits, _ or -"
    if _folded(name) in RESERVED_NAMES:
        return "is a name that ibbot uses itself: choose another"
    twin = next((other for other in others if _folded(other) == _folded(name)), None)
    return twin and f"differs from agents.{twin} only in case or width"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _is_host(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", text) is not None
    return True

"""Who the agents are, and how each is reached. It is what agents.toml says, checked, with every JID normalised."""

from pathlib import Path

from msgspec import Struct

from handlers.outside.xmpp_account import XmppLogin, XmppServer


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    description: str = ""
    soul: Path | None = None
    skills: tuple[str, ...] | None = None  # None: all that are installed
    external: bool = False
    jid: str | None = None
    login: XmppLogin | None = None  # for a hosted agent with a JID


class Roster(Struct, frozen=True, kw_only=True):
    agents: dict[str, Agent]
    owner: str | None = None
    rooms: tuple[str, ...] = ()
    board: XmppLogin | None = None  # None: no XMPP at all
    server: XmppServer = XmppServer()

    def find(self, name: str) -> Agent | None:
        wanted = name.strip().removeprefix("@").casefold()
        return next((agent for agent in self.agents.values() if agent.name.casefold() == wanted), None)


DEFAULT_ROSTER = Roster(agents={"ibbot": Agent(name="ibbot", description="Does whatever the installed skills cover")})

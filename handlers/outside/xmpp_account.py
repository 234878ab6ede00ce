"""Where an XMPP link connects, and as whom."""

from pathlib import Path

from msgspec import Struct


class XmppServer(Struct, frozen=True):
    host: str | None = None  # None: the domain of the JID
    port: int = 5222
    tls: bool = True
    ca_file: Path | None = None


class XmppLogin(Struct, frozen=True):
    jid: str  # bare and normalised
    password: str

    def __repr__(self) -> str:
        return self.jid

"""One login to an XMPP server, from the socket to the goodbye. It is never used again once it has ended."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import anyio
from slixmpp.clientxmpp import ClientXMPP
from slixmpp.stanza import StreamError, StreamFeatures
from slixmpp.util.sasl.client import saslprep
from slixmpp.util.stringprep_profiles import StringPrepError
from slixmpp.xmlstream import StanzaBase, tostring

from handlers.outside import xmpp_stanzas as stanzas
from handlers.outside.xmpp_account import XmppLogin, XmppServer
from handlers.outside.xmpp_stanzas import CLIENT

logger = logging.getLogger(__name__)

PATIENCE = 10.0  # seconds for a login, or for an answer
GOODBYE_PATIENCE = 0.5
SLOWEST_READING = 5_000  # bytes a second; Prosody's stock configuration reads 10,000 from a client
MAX_STANZA_BYTES = 64_000
TLS_REQUIRED = "{*}starttls/{*}required"
MECHANISMS = {"SCRAM-SHA-512", "SCRAM-SHA-256", "SCRAM-SHA-1", "PLAIN"}  # slixmpp never uses PLAIN without TLS


class LinkDown(Exception):
    """There is no connection, or it was lost before the server answered. Its text says why."""


class NeedsMending(LinkDown):
    """Trying again soon will not help: a password, a certificate or a setting is wrong."""


class Connection(ClientXMPP):
    """`on_stanza` gets each message and presence, and says whether it has dealt with it."""

    def __init__(
        self, login: XmppLogin, server: XmppServer, resource: str, on_stanza: Callable[[Element], bool]
    ) -> None:
        super().__init__(
            f"{login.jid}/{resource}",
            login.password,
            plugin_config={"feature_mechanisms": {"use_mechs": MECHANISMS, "unencrypted_scram": not server.tls}},
            ssl_context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # it verifies, and trusts nobody yet
        )
        self.enable_direct_tls = False
        self.enable_starttls = server.tls
        self.enable_plaintext = not server.tls
        self.auto_subscribe = False
        self.register_plugin("xep_0199")  # answers pings
        self.plugin["xep_0030"].add_feature(stanzas.RECEIPTS.strip("{}"))

        self._server = server
        self._host = server.host or self.default_domain
        self._place = f"{self._host}:{server.port}"
        self._on_stanza = on_stanza
        self._logged_in: asyncio.Future[None] = self.loop.create_future()
        self._ended: asyncio.Future[LinkDown] = self.loop.create_future()
        self._answers: dict[str, asyncio.Future[Element]] = {}
        self._bytes_written = self._bytes_confirmed = 0
        self._login_refusal: str | None = None

        self.add_event_handler("session_start", lambda _: self._logged_in.set_result(None))
        self.add_event_handler("connection_failed", self._on_unreachable)
        self.add_event_handler("ssl_invalid_chain", self._on_bad_certificate)
        self.add_event_handler("failed_auth", self._on_login_refused)
        self.add_event_handler("failed_all_auth", self._on_no_way_in)
        self.add_event_handler("disconnected", self._on_closed)

    @property
    def has_ended(self) -> bool:
        return self._ended.done()

    async def log_in(self) -> None:
        try:
            saslprep(self.password)
        except StringPrepError:
            raise NeedsMending("the password holds a character that XMPP does not allow") from None
        if self._server.tls:
            try:
                self.ssl_context = await asyncio.to_thread(ssl.create_default_context, cafile=self._server.ca_file)
            except OSError as error:
                raise NeedsMending(f"ca_file {self._server.ca_file} cannot be read as PEM: {error}") from None
        self.connect(self._host, self._server.port)
        if not await self._wait_for(self._logged_in, PATIENCE):
            raise LinkDown(f"{self._place} did not finish a login in {PATIENCE:g} s: is it an XMPP client port?")

    async def log_out(self) -> None:
        self.cancel_connection_attempt()
        if self.transport and not self.has_ended:
            self.send_raw(self.stream_footer)
            with anyio.CancelScope(shield=True):
                await asyncio.wait([self._ended], timeout=GOODBYE_PATIENCE)
        self._end(LinkDown("logged out"))
        if self._run_out_filters:
            self._run_out_filters.cancel()  # slixmpp's sending task, which it leaves to the garbage collector

    def write(self, stanza: Element) -> None:
        self.send_raw(tostring(stanza, xmlns=self.default_ns))

    async def ask(self, question: Element, patience: float) -> Element | None:
        """The answer to an IQ, or None if none came in time."""
        answer = self._answers[question.attrib["id"]] = self.loop.create_future()
        try:
            self.write(question)
            return answer.result() if await self._wait_for(answer, patience) else None
        finally:
            del self._answers[question.attrib["id"]]

    async def confirm(self) -> None:
        """Returns once the server has dealt with all that was written, as it does so in order."""
        written = self._bytes_written
        patience = PATIENCE + (written - self._bytes_confirmed) / SLOWEST_READING
        if await self.ask(stanzas.ping(self.default_domain), patience) is None:  # an error is an answer too
            raise self._end(LinkDown(f"{self._place} has stopped answering"))
        self._bytes_confirmed = written

    async def idle(self, seconds: float) -> None:
        await self._wait_for(self.loop.create_future(), seconds)

    async def _wait_for(self, future: asyncio.Future[Any], seconds: float) -> bool:
        """Whether it was done in time. Raises LinkDown if the connection ends first."""
        await asyncio.wait([future, self._ended], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if self.has_ended and not future.done():
            reason = self._ended.result()
            raise type(reason)(*reason.args)
        return future.done()

    def _end(self, reason: LinkDown) -> LinkDown:
        """The first reason stands, since the rest follow from it."""
        if not self.has_ended:
            self._ended.set_result(reason)
            self.cancel_connection_attempt()
            self.abort()
        return reason

    # What slixmpp calls.

    def send_raw(self, data: str | bytes) -> None:
        size = len(data.encode() if isinstance(data, str) else data)
        # A reply repeats the id that it was asked with, so a stranger could make one large enough to cut the stream.
        if self.transport and not self.has_ended and size <= MAX_STANZA_BYTES:
            self._bytes_written += size
            super().send_raw(data)

    def data_received(self, data: bytes | str) -> None:
        # A server that uses Nagle's algorithm holds its next stanza for our ACK, which Linux would delay by 40 ms.
        if self.transport and hasattr(socket, "TCP_QUICKACK"):
            with suppress(OSError):
                self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        super().data_received(data)

    def recv_stanza(self, stanza: StanzaBase) -> None:
        try:
            if not self.has_ended and not self._take(stanza):
                super().recv_stanza(stanza)
        except Exception:  # or the event loop would close the socket
            logger.exception("a stanza for %s could not be handled", self.boundjid.bare)

    def _take(self, stanza: StanzaBase) -> bool:
        xml = stanza.xml
        if isinstance(stanza, StreamError):
            self._on_stream_error(xml)
        elif self._server.tls and not isinstance(self.socket, ssl.SSLObject):
            if isinstance(stanza, StreamFeatures) and xml.find("{*}starttls") is None:
                self._end(NeedsMending(f"{self._place} offers no TLS: give it a certificate for {self.default_domain}"))
            return self.has_ended or xml.tag.startswith(CLIENT)  # nothing counts that came before TLS
        elif isinstance(stanza, StreamFeatures) and not self._server.tls and xml.find(TLS_REQUIRED) is not None:
            self._end(NeedsMending(f"{self._place} requires TLS: remove tls = false"))
        elif xml.tag != f"{CLIENT}iq":
            return self._logged_in.done() and self._on_stanza(xml)
        elif xml.get("type") in ("result", "error") and (answer := self._answers.get(xml.get("id", ""))):
            if not answer.done():
                answer.set_result(xml)
        else:
            return False
        return True

    # Why it ended, in words for an operator.

    def _on_unreachable(self, error: object) -> None:
        self._end(LinkDown(f"cannot connect to {self._place} ({error}): check host and port, and that the server runs"))

    def _on_bad_certificate(self, error: ssl.SSLError) -> None:
        why = getattr(error, "verify_message", error)
        advice = f"it needs a valid certificate for {self.default_domain}; for a private CA, set ca_file"
        self._end(NeedsMending(f"TLS with {self._place} failed ({why}): {advice}"))

    def _on_login_refused(self, failure: StanzaBase) -> None:
        self._login_refusal = stanzas.condition_of(failure.xml)

    def _on_no_way_in(self, _: object) -> None:
        if self._login_refusal:
            advice = "check the password, and that the account exists"
            self._end(NeedsMending(f"{self._place} refused {self.boundjid.bare} ({self._login_refusal}): {advice}"))
        else:
            self._end(NeedsMending(f"{self._place} offers no login that ibbot can use: SCRAM, or PLAIN over TLS"))

    def _on_stream_error(self, error: Element) -> None:
        match stanzas.condition_of(error):
            case "conflict":
                self._end(NeedsMending(f"another program logged in as {self.boundjid}: is a second ibbot running?"))
            case "host-unknown":
                self._end(NeedsMending(f"{self._place} does not serve the domain {self.default_domain}"))
            case _:
                self._end(LinkDown(f"{self._place} closed the connection ({stanzas.reason_of(error)})"))

    def _on_closed(self, cause: object) -> None:
        if isinstance(cause, ssl.SSLCertVerificationError):  # uvloop tells of it here first
            self._on_bad_certificate(cause)
        self._end(LinkDown(f"{self._place} closed the connection"))

"""A throwaway Prosody on a free port, and a person with a chat client of their own."""

import asyncio
import re
import shutil
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import slixmpp
import trustme

from tests.support.programs import eventually, free_port, is_listening, require

CONFIG = """
run_as_root = true
data_path = "{folder}/data"
certificates = "{folder}/certs"
log = {{ info = "{folder}/log" }}
interfaces = {{ "127.0.0.1" }}
c2s_ports = {{ {port} }}
modules_enabled = {{ "saslauth", "roster", "disco", "ping", {modules} }}
modules_disabled = {{ "s2s", "s2s_auth_certs" }}
c2s_require_encryption = {tls}
authentication = "internal_plain"
network_settings = {{ nagle = {nagle} }}
muc_room_locking = false
muc_room_default_public_jids = true
{extra}
VirtualHost "localhost"
Component "rooms.localhost" "muc"
"""


class Prosody:
    """Serves `localhost`, with rooms at `rooms.localhost`. `extra` is Lua that overrides the global settings."""

    PASSWORD = "correct-horse"

    def __init__(self, *, tls=False, nagle=False, modules=(), extra=""):
        self.program = require("prosody")
        self.folder = Path(tempfile.mkdtemp(prefix="ibbot-prosody-"))
        self.port = free_port()
        self.process = None
        self.ca_file = None
        (self.folder / "data/localhost/accounts").mkdir(parents=True)
        (self.folder / "certs").mkdir()
        if tls:
            self._make_certificate()
            modules = (*modules, "tls")
        config = CONFIG.format(
            folder=self.folder,
            port=self.port,
            modules=", ".join(f'"{name}"' for name in modules),
            tls=str(tls).lower(),
            nagle=str(nagle).lower(),
            extra=extra,
        )
        (self.folder / "prosody.cfg.lua").write_text(config)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def register(self, *names):
        """Writes the accounts' files, as prosodyctl would more slowly. The server may be running."""
        for name in names:
            stem = re.sub(rb"[^A-Za-z0-9]", lambda byte: b"%%%02x" % ord(byte[0]), name.encode()).decode()
            account = self.folder / f"data/localhost/accounts/{stem}.dat"
            account.write_text(f'return {{ ["password"] = "{self.PASSWORD}" }};')

    def start(self):
        command = [self.program, "-F", "--config", self.folder / "prosody.cfg.lua"]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(self._is_listening)

    def stop(self):
        """As a crash would."""
        self.process.kill()
        self.process.wait()

    def _is_listening(self):
        assert self.process.poll() is None, f"Prosody stopped: see {self.folder}/log"
        return is_listening(self.port)

    def _make_certificate(self):
        authority = trustme.CA()
        self.ca_file = self.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        issued = authority.issue_cert("localhost")
        issued.cert_chain_pems[0].write_to_path(self.folder / "certs/localhost.crt")
        issued.private_key_pem.write_to_path(self.folder / "certs/localhost.key")


class Heard(NamedTuple):
    sender: str  # a bare JID, or in a room a nickname
    text: str
    room: str | None


class Person:
    """A plain slixmpp client in a thread of its own. Each method returns once the server has dealt with it.

    `received` leaves out errors and the person's own words in a room; `stanzas` has every message, as XML.
    """

    def __init__(self, prosody, name):
        prosody.register(name)
        self.jid = f"{name}@localhost"
        self.received = []
        self.stanzas = []
        self._prosody = prosody
        self._nicks = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._run(self._log_in())
        return self

    def __exit__(self, *_):
        self._run(self._log_out())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def send(self, to, text):
        self._do(lambda: self._client.send_message(to, text, mtype="chat"))

    def join(self, room, nick):
        self._nicks[room] = nick
        no_history = "<x xmlns='http://jabber.org/protocol/muc'><history maxstanzas='0'/></x>"
        self.send_xml(f"<presence to='{room}/{nick}'>{no_history}</presence>")

    def leave(self, room):
        self.send_xml(f"<presence to='{room}/{self._nicks.pop(room)}' type='unavailable'/>")

    def say(self, room, text):
        self._do(lambda: self._client.send_message(room, text, mtype="groupchat"))

    def send_xml(self, xml):
        self._do(lambda: self._client.send(xml))

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(20)

    def _do(self, action):
        async def do_and_confirm():
            action()
            await self._client.plugin["xep_0199"].send_ping("localhost")

        self._run(do_and_confirm())

    async def _log_in(self):
        ca_file = self._prosody.ca_file
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if ca_file:
            context.load_verify_locations(ca_file)
        client = self._client = slixmpp.ClientXMPP(self.jid, Prosody.PASSWORD, ssl_context=context)
        client.enable_direct_tls, client.enable_starttls, client.enable_plaintext = False, bool(ca_file), not ca_file
        client.plugin["feature_mechanisms"].unencrypted_scram = True
        client.register_plugin("xep_0199")
        client.add_filter("in", self._note)
        client.connect("127.0.0.1", self._prosody.port)
        await client.wait_until("session_start", 15)
        client.send_presence()
        await client.plugin["xep_0199"].send_ping("localhost")

    async def _log_out(self):
        await self._client.disconnect(wait=1)
        leftovers = asyncio.all_tasks() - {asyncio.current_task()}
        for task in leftovers:
            task.cancel()
        await asyncio.gather(*leftovers, return_exceptions=True)

    def _note(self, stanza):
        if isinstance(stanza, slixmpp.Presence):
            return None
        if not isinstance(stanza, slixmpp.Message):
            return stanza
        self.stanzas.append(stanza.xml)
        origin, _, nick = stanza.xml.get("from", "").partition("/")
        if stanza["body"] and stanza["type"] == "groupchat":
            if nick != self._nicks.get(origin):
                self.received.append(Heard(nick, stanza["body"], origin))
        elif stanza["body"] and stanza["type"] != "error":
            self.received.append(Heard(origin, stanza["body"], None))
        return None

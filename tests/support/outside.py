"""The outside world on loopback: a mail server and a web server."""

import email
import email.policy

from aiosmtpd.controller import Controller

from tests.support.programs import free_port
from tests.support.web_server import Handler, WebServer


class Mailbox:
    """`on_mail` runs once a message is accepted, and before the sender is told."""

    def __init__(self, **options):
        self.reset()
        self.port = free_port()
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, **options)
        self.settings = {"IBBOT_SMTP_URL": f"smtp://127.0.0.1:{self.port}", "IBBOT_MAIL_FROM": "助手 <bot@example.com>"}

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def reset(self):
        self.messages, self.recipients = [], []
        self.on_mail = lambda server: None

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return self.on_mail(server) or "250 OK"


class Site(WebServer):
    """`pages[path]` is (status, headers, body), or a function that gives that, or None to hang up."""

    def __init__(self):
        self.reset()
        super().__init__(_Handler)

    def reset(self):
        self.pages, self.requests = {}, []


class _Handler(Handler):
    def do_GET(self):  # noqa: N802
        site, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests.append((self.command, self.path, body.decode(), self.headers))
        page = site.pages.get(self.path, (200, {}, "ok"))
        if reply := page() if callable(page) else page:
            status, headers, text = reply
            self.reply(status, headers, text if isinstance(text, bytes) else text.encode())

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

"""Sending mail over SMTP."""

import mimetypes
from collections.abc import Mapping, Sequence
from contextlib import closing
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from hashlib import sha256
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import aiosmtplib

from domain.text import one_line
from handlers.outside.errors import OutcomeInDoubt, ToolFailed

SECONDS = 60  # for each step

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


class Mailer:
    def __init__(self, url: str, sender: str) -> None:
        self._url = urlsplit(url)
        self._sender = sender
        self._address = parseaddr(sender)[1]

    def message_id(self, run_id: str, call_id: str) -> str:
        """The same each time it is asked for, so that the journal and the mail agree."""
        domain = self._address.rpartition("@")[2].encode("idna").decode()
        return f"<{run_id}.{sha256(call_id.encode()).hexdigest()[:8]}@{domain}>"

    def compose(
        self, message_id: str, to: Sequence[str], subject: str, body: str, attachments: Mapping[str, bytes]
    ) -> EmailMessage:
        message = EmailMessage(SMTP)
        message["From"], message["To"] = self._sender, ", ".join(to)
        message["Subject"] = one_line(subject).replace("=?", "= ?")  # or it would be read as an encoded word
        message["Date"], message["Message-ID"] = formatdate(usegmt=True), message_id
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(body, cte="base64")
        for name, content in attachments.items():
            guessed, compression = mimetypes.guess_type(name)
            kind, _, subtype = (guessed or "").partition("/")
            if compression or kind in ("", "message"):
                kind, subtype = "application", "octet-stream"
            charset = {"charset": "utf-8"} if kind == "text" else {}
            filename = PurePosixPath(name).name.replace("=?", "= ?")
            message.add_attachment(content, kind, subtype, filename=filename, params=charset)
        return message

    async def send(self, message: EmailMessage, to: Sequence[str]) -> None:
        with closing(self._client()) as client:
            await self._log_in(client)
            try:
                refused, _ = await client.send_message(message, sender=self._address, recipients=to)
            except (aiosmtplib.SMTPServerDisconnected, aiosmtplib.SMTPTimeoutError, OSError) as error:
                raise OutcomeInDoubt(str(error)) from None
            except (aiosmtplib.SMTPException, ValueError) as error:
                raise ToolFailed(f"the mail server did not take it: {error}") from None
        if refused:
            raise ToolFailed(f"it was sent to the others, but the mail server refused {', '.join(refused)}")

    async def try_out(self) -> None:
        """Connects and logs in, and sends nothing."""
        with closing(self._client()) as client:
            await self._log_in(client)
            await client.noop()

    def _client(self) -> aiosmtplib.SMTP:
        url = self._url
        return aiosmtplib.SMTP(
            hostname=url.hostname,
            port=url.port or _PORTS[url.scheme],
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            use_tls=url.scheme == "smtps",
            start_tls=url.scheme == "smtp+starttls",
            timeout=SECONDS,
        )

    async def _log_in(self, client: aiosmtplib.SMTP) -> None:
        try:
            await client.connect()
        except (aiosmtplib.SMTPException, OSError) as error:
            raise ToolFailed(f"nothing was sent, because the mail server cannot be used: {error}") from None

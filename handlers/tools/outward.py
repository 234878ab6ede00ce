"""The tools that act on the outside world. Each says what it is about to do, and that is journalled first."""

import re
from email.message import EmailMessage
from typing import Annotated, Any

import anyio
import httpx2
import msgspec
from msgspec import Meta

from domain.text import clipped, is_email
from handlers.outside.errors import ToolFailed, ToolRefused
from handlers.outside.web import SAFE_METHODS
from handlers.tools.tool import Means, Tool, Use

COMMAND_SECONDS = 300
MAX_RECIPIENTS = 50


class RunCommand(Tool):
    """Run a bash command in the workspace. It has Python and the skills' folders, no network, and five minutes."""

    name = "run_command"
    is_outward = True

    command: Annotated[str, Meta(min_length=1, max_length=30_000)]

    @classmethod
    def missing(cls, means: Means) -> str | None:
        return None if means.shell else "this server has no sandbox, or IBBOT_SHELL is off"

    def effect(self, use: Use) -> dict[str, Any]:
        return {"command": clipped(self.command, 1000)}

    async def use(self, use: Use) -> str:
        assert use.means.shell
        workspace = use.scope.workspace
        with anyio.move_on_after(COMMAND_SECONDS) as deadline:
            done = await use.means.shell.run(self.command, workspace.folder, use.scope.skill_folders)
        await anyio.to_thread.run_sync(workspace.collect)
        if deadline.cancelled_caught:
            raise ToolFailed(f"it was stopped after {COMMAND_SECONDS} seconds")
        output = "\n".join(filter(None, (done.stdout, done.stderr)))
        if done.code:
            raise ToolFailed(f"exit code {done.code}\n{output}")
        return output


class HttpRequest(Tool):
    """Make an HTTP request. Only the origins that the operator allows can be reached."""

    name = "http_request"
    is_outward = True

    url: str
    method: Annotated[str, Meta(pattern="^[A-Za-z]{3,10}$")] = "GET"
    headers: dict[str, str] | None = None
    body: str | dict[str, Any] | list[Any] | None = None

    @classmethod
    def missing(cls, means: Means) -> str | None:
        return None if means.web else "IBBOT_HTTP_ALLOW allows no origin"

    def effect(self, use: Use) -> dict[str, Any] | None:
        request = self._request(use)
        return None if request.method in SAFE_METHODS else {"method": request.method, "url": clipped(self.url, 1000)}

    async def use(self, use: Use) -> str:
        assert use.means.web
        return await use.means.web.send(self._request(use))

    def _request(self, use: Use) -> httpx2.Request:
        assert use.means.web
        headers, body = self.headers or {}, self.body
        if isinstance(body, dict | list):
            headers, body = {"content-type": "application/json"} | headers, msgspec.json.encode(body).decode()
        return use.means.web.request(self.method.upper(), self.url, headers, body or None)


class SendMail(Tool):
    """Send a plain-text email to the user's stored address, or one that they typed. Attachments are file paths."""

    name = "send_mail"
    is_outward = True

    to: str | list[str]
    subject: Annotated[str, Meta(max_length=500)]
    body: str
    attachments: str | list[str] | None = None

    @classmethod
    def missing(cls, means: Means) -> str | None:
        return None if means.mailer else "IBBOT_SMTP_URL is not set"

    def effect(self, use: Use) -> dict[str, Any]:
        assert use.means.mailer
        message_id = use.means.mailer.message_id(use.scope.run.id, use.call_id)
        return {
            "to": self._recipients(use),
            "subject": self.subject,
            "message_id": message_id,
            "files": self._files(use),
        }

    async def use(self, use: Use) -> str:
        mailer = use.means.mailer
        assert mailer
        plan, workspace = self.effect(use), use.scope.workspace

        def compose() -> EmailMessage:
            attachments = {name: workspace.read(name) for name in plan["files"]}
            return mailer.compose(plan["message_id"], plan["to"], self.subject, self.body, attachments)

        await mailer.send(await anyio.to_thread.run_sync(compose), plan["to"])
        return f"The mail server accepted it, for {', '.join(plan['to'])}, as {plan['message_id']}"

    def _recipients(self, use: Use) -> list[str]:
        """Each as the person wrote it, so that no spelling of the model's reaches the mail server."""
        given = (*use.scope.typed_addresses, use.scope.brief.profile.email)
        known = {address.lower(): address for address in given if address and is_email(address)}
        named = re.split("[,;，；、]", self.to) if isinstance(self.to, str) else self.to
        wanted = list(dict.fromkeys(_bare_address(name) for name in named if name.strip()))
        if not 0 < len(wanted) <= MAX_RECIPIENTS:
            raise ToolRefused(f"a mail has 1 to {MAX_RECIPIENTS} recipients")
        if strangers := [address for address in wanted if address not in known]:
            raise ToolRefused(
                f"{strangers[0][:200]} is not the user's stored address, nor one that they typed; ask them"
            )
        return [known[address] for address in wanted]

    def _files(self, use: Use) -> list[str]:
        workspace = use.scope.workspace
        paths = [self.attachments] if isinstance(self.attachments, str) else self.attachments or []
        names = list(dict.fromkeys(workspace.name_of(path) for path in paths if path))
        if absent := [name for name in names if name not in workspace.files]:
            raise ToolFailed(f"there is no file {absent[0]}, so nothing was sent")
        return names


def _bare_address(recipient: str) -> str:
    """Out of `Name <address>`."""
    return recipient.strip().rpartition("<")[2].rstrip(">").lower()

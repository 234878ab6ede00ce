"""The interview's socket. It keeps nothing: what it hears goes into the log, and it tells what the log says."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import anyio
from litestar import WebSocket, websocket
from litestar.exceptions import WebSocketDisconnect
from litestar.params import FromPath

from api.conversations import own_conversation
from api.fields import OptionalIdInQuery
from api.frames import Words, read_frame, server_frame
from api.request import language_of_request, services_of
from domain.access import Right
from domain.conversation import GAP_SECONDS, ConversationEnded, Replied, ReplyFailed
from domain.errors import OUTAGES, Forbidden, Invalid, NotFound, Refusal, Unauthenticated
from domain.messages import say
from handlers.accounts.identity import Identity
from handlers.allowances import charge
from handlers.causes import new_action
from handlers.memoir import commands
from projections import conversations, memoirs
from projections.conversations import MessageRow
from store.recorder import stream_head
from store.tails import Tail
from store.transaction import Transaction

END_SECONDS = 25
RECHECK_SECONDS = 60
POLL_SECONDS = 0.1
POLICY_VIOLATION = 1008

_GONE = (WebSocketDisconnect, OSError, RuntimeError)  # the ways in which a closed socket refuses a frame


@websocket("/ws/conversation/{conversation_id:str}", right=Right.MEMOIR)
async def interview(
    socket: WebSocket[Identity, Any, Any], conversation_id: FromPath[str], after: OptionalIdInQuery = ""
) -> None:
    services, caller = services_of(socket.scope), socket.user.caller
    await own_conversation(services.log, caller, conversation_id)
    position, version = await services.log.read(stream_head, conversation_id)
    missed = await services.log.read(conversations.replies_after, conversation_id, after, position) if after else []
    await socket.accept()
    with services.tails.follow(position, conversation_id, version=version, nudged_by=caller.actor) as tail:
        await Sitting(socket, conversation_id).run(tail, missed)


class Sitting:
    def __init__(self, socket: WebSocket[Identity, Any, Any], conversation_id: str) -> None:
        self._socket = socket
        self._services = services_of(socket.scope)
        self._id = conversation_id
        self._language = language_of_request(socket.scope)
        self._is_confirmation_due = False

    async def run(self, tail: Tail, missed: list[MessageRow] | None) -> None:
        await self._send("connect", {"status": "connected"})
        if missed is None:
            await self._refuse(Invalid("unknown_message"))
        async with anyio.create_task_group() as group:
            group.start_soon(self._speak, tail, missed or [])
            await self._listen(tail)
            group.cancel_scope.cancel()

    async def _listen(self, tail: Tail) -> None:
        """One frame at a time, so that a burst stays in order. Frames that came before a drop are still kept."""
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            try:
                kind, words = read_frame(message.get("text") or message.get("bytes") or "", self._id)
                if not await self._commit(kind, words) and kind == "end_conversation":
                    self._is_confirmation_due = True  # it had ended already, so the log has nothing new to tell
                    tail.hear()
            except (Unauthenticated, Forbidden) as refusal:
                await self._turn_out(refusal)
                return
            except Refusal as refusal:
                await self._refuse(refusal)

    def _commit(self, kind: str, words: Words | None) -> asyncio.Future[bool]:
        identity = self._socket.user

        def command(tx: Transaction) -> bool:
            caller = identity.confirmed(tx)
            caller.require(Right.MEMOIR)
            if kind == "end_conversation":
                return commands.end_conversation(tx, caller, self._id)
            if words is None:
                is_new = commands.prompt_interviewer(tx, caller, self._id, is_skip=kind == "skip")
            else:
                is_new = commands.tell(tx, caller, self._id, words.text.strip(), _id_of(words))
            if is_new:
                charge(tx, caller, self._services.options.daily_requests)
            return is_new

        return self._services.log.run(command, new_action(identity.caller.actor))

    async def _speak(self, tail: Tail, missed: list[MessageRow]) -> None:
        await self._tell(missed, gap=0)
        while not tail.is_closed:
            try:
                await self._tell_what_is_new(tail)
            except OUTAGES:
                await anyio.sleep(1)
                tail.hear()
            except (Unauthenticated, Forbidden, NotFound) as refusal:
                await self._turn_out(refusal)
                return

    async def _tell_what_is_new(self, tail: Tail) -> None:
        records = await tail.next(RECHECK_SECONDS)
        if tail.take_nudge() or not records:
            (await self._services.identities.recheck(self._socket.user)).require(Right.MEMOIR)
        for record in records:
            match record.event:
                case Replied() as replied:
                    await self._tell(conversations.reply_rows(record, replied), GAP_SECONDS)
                case ReplyFailed(reason):
                    message = say("reply_failed", self._language, reason=reason)
                    await self._send("error", {"code": "reply_failed", "message": message})
                case ConversationEnded():
                    self._is_confirmation_due = True
        if self._is_confirmation_due:
            self._is_confirmation_due = False
            await self._confirm_the_end()

    async def _tell(self, rows: Iterable[MessageRow], gap: float) -> None:
        for row in rows:
            if row.index:
                await anyio.sleep(gap)
            await self._send("agent_response", {"text": row.text, "index": row.index, "total": row.total})

    async def _confirm_the_end(self) -> None:
        """Once the chapters hold all that was said, or once the narrator has waited long enough."""
        log, pending = self._services.log, 1
        ended_at = log.position
        with anyio.move_on_after(END_SECONDS):
            while True:
                with suppress(*OUTAGES):
                    memoir = await log.read(memoirs.of_user, self._socket.user.caller.user_id)
                    pending = sum(position <= ended_at for position in memoir.unwritten)
                    if not pending and not memoir.next_to_title:
                        break
                await anyio.sleep(POLL_SECONDS)
        await self._send("end_conversation", {"status": "ended"} | ({"pending": pending} if pending else {}))

    async def _refuse(self, refusal: Refusal) -> None:
        await self._send("error", {"code": refusal.code, "message": refusal.message(self._language)})

    async def _turn_out(self, refusal: Refusal) -> None:
        await self._refuse(refusal)
        with suppress(*_GONE):
            await self._socket.close(POLICY_VIOLATION, refusal.code)

    async def _send(self, kind: str, data: dict[str, Any]) -> None:
        with suppress(*_GONE):
            await self._socket.send_text(server_frame(kind, self._id, data))


def _id_of(words: Words) -> str | None:
    return None if words.message_id in (None, "") else str(words.message_id)

"""Routes for the interview's conversations."""

from litestar import Response, get, post
from litestar.params import FromPath
from msgspec import Struct

from api.fields import MAX_PAGE, Limit, Offset, page_of
from api.request import ApiRequest
from domain.access import Caller, Right
from domain.errors import NotFound
from domain.moments import Moment
from handlers.memoir.commands import open_conversation
from projections import conversations
from projections.conversations import CONVERSATIONS, ConversationRow
from store.log import Log
from store.transaction import Transaction


class ShownConversation(Struct):
    conversation_id: str
    status: str
    message_count: int
    created_at: Moment


class ShownMessage(Struct):
    id: str
    role: str
    text: str
    created_at: Moment


class ConversationDetail(ShownConversation):
    messages: list[ShownMessage]


@post("/api/conversations", status_code=200, right=Right.MEMOIR)
async def create_conversation(request: ApiRequest) -> Response[ShownConversation]:
    """Begin a sitting. All of a narrator's conversations write one book."""

    def command(tx: Transaction, caller: Caller) -> ShownConversation:
        return ShownConversation(open_conversation(tx, caller, request.language).id, "active", 0, tx.now)

    return await request.commit(command)


@get("/api/conversations", right=Right.MEMOIR)
async def list_conversations(
    request: ApiRequest, limit: Limit = MAX_PAGE, offset: Offset = 0
) -> Response[list[ShownConversation]]:
    """The caller's own, newest first."""
    rows, total = await request.services.log.read(conversations.page, request.caller.user_id, limit, offset)
    return page_of([ShownConversation(row.id, row.status, row.message_count, row.created_at) for row in rows], total)


@get("/api/conversations/{conversation_id:str}", right=Right.MEMOIR)
async def conversation_detail(request: ApiRequest, conversation_id: FromPath[str]) -> ConversationDetail:
    """With every message, oldest first."""
    log = request.services.log
    row = await own_conversation(log, request.caller, conversation_id)
    messages = [
        ShownMessage(m.id, m.role, m.text, m.created_at) for m in await log.read(conversations.messages, row.id)
    ]
    return ConversationDetail(row.id, row.status, len(messages), row.created_at, messages)


async def own_conversation(log: Log, caller: Caller, conversation_id: str) -> ConversationRow:
    row = await log.read(CONVERSATIONS.get, conversation_id)
    if row is None or row.user_id != caller.user_id:
        raise NotFound("conversation_not_found")
    return row


ROUTES = [create_conversation, list_conversations, conversation_detail]

"""Conversations, and every message in them."""

from collections.abc import Iterator

from msgspec import Struct

from domain.conversation import Conversation, Replied, Said
from domain.events import Record
from domain.moments import Moment
from store.database import Database
from store.tables import Index
from store.views import View

PLACES = 4  # a message's place is its event's position times this, plus its index in the reply


class ConversationRow(Struct, gc=False):
    id: str
    user_id: str
    first_position: int
    status: str
    message_count: int
    created_at: Moment


class MessageRow(Struct, gc=False):
    place: int
    conversation: str
    id: str
    role: str
    text: str
    created_at: Moment
    total: int  # messages in its reply

    @property
    def position(self) -> int:
        return self.place // PLACES

    @property
    def index(self) -> int:
        return self.place % PLACES


CONVERSATIONS = View("conversations", ConversationRow, Index("user_id, first_position"), version=1)
MESSAGES = View("messages", MessageRow, Index("conversation, place"), version=1)


@CONVERSATIONS.from_state(Conversation)
def _conversation(c: Conversation) -> list[ConversationRow]:
    status = "ended" if c.is_ended else "active"
    return [ConversationRow(c.id, str(c.owner), c.first_position, status, c.message_count, c.created_at)]


@MESSAGES.from_event(Said)
def _said(record: Record, event: Said) -> list[MessageRow]:
    return [MessageRow(record.position * PLACES, record.stream, event.id, "user", event.text, record.at, 1)]


@MESSAGES.from_event(Replied)
def reply_rows(record: Record, event: Replied) -> Iterator[MessageRow]:
    for index, line in enumerate(event.lines):
        place = record.position * PLACES + index
        yield MessageRow(place, record.stream, line.id, "agent", line.text, record.at, len(event.lines))


def page(db: Database, user_id: str, limit: int, offset: int) -> tuple[list[ConversationRow], int]:
    """Newest first, and how many there are."""
    rows = CONVERSATIONS.select(
        db, "WHERE user_id = ? ORDER BY first_position DESC LIMIT ? OFFSET ?", user_id, limit, offset
    )
    return rows, db.query("SELECT count(*) FROM conversations WHERE user_id = ?", user_id)[0][0]


def messages(
    db: Database, conversation: str, after: int = 0, through: int = 2**60, latest: int = 2**31
) -> list[MessageRow]:
    """Those between two positions, oldest first."""
    between = "WHERE conversation = ? AND place >= ? AND place < ? ORDER BY place DESC LIMIT ?"
    return MESSAGES.select(db, between, conversation, (after + 1) * PLACES, (through + 1) * PLACES, latest)[::-1]


def replies_after(db: Database, conversation: str, message_id: str, through: int) -> list[MessageRow] | None:
    """None if the conversation has no such message."""
    found = MESSAGES.select(
        db, "WHERE conversation = ? AND id = ? ORDER BY place DESC LIMIT 1", conversation, message_id
    )
    if not found:
        return None
    later = messages(db, conversation, found[0].position - 1, through)
    return [row for row in later if row.role == "agent" and row.place > found[0].place]

"""The frames of the interview's socket."""

from typing import Any

import msgspec
from msgspec import Struct

from api.fields import OptionalId, Text
from domain.errors import Invalid, TooLarge
from domain.text import storable
from store import clock

MAX_FRAME_BYTES = 1024 * 1024
TYPES = ("text", "start", "skip", "end_conversation")


class Words(Struct):
    text: Text
    message_id: OptionalId | int = None


class Frame(Struct):
    type: str
    conversation_id: str | None = None
    data: Any = None


def read_frame(raw: str | bytes, conversation_id: str) -> tuple[str, Words | None]:
    """Its type, and its words if it is a `text`."""
    if len(raw) > MAX_FRAME_BYTES:
        raise TooLarge("body_too_large")
    try:
        frame = msgspec.json.decode(raw, type=Frame)
        kind = frame.type.lower()
        words = msgspec.convert(frame.data, Words) if kind == "text" else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Invalid("invalid_frame", problem=error) from None
    if kind not in TYPES:
        raise Invalid("unsupported_frame", kind=kind[:40], known=", ".join(TYPES))
    if frame.conversation_id not in (None, "", conversation_id):
        raise Invalid("invalid_frame", problem="conversation_id is not this socket's")
    if words and any(text != storable(text) for text in (words.text, str(words.message_id))):
        raise Invalid("invalid_text")
    return kind, words


def server_frame(kind: str, conversation_id: str, data: dict[str, Any]) -> str:
    frame = {"type": kind, "conversation_id": conversation_id, "data": data, "timestamp": clock.now()}
    return msgspec.json.encode(frame).decode()

"""The limits on text, and making any text fit to store."""

import re
from typing import Annotated, Literal

from msgspec import Meta

Language = Literal["zh", "en"]

# Bounds for a model's schema only. A small model that is held to a schema without them may write until its time is up.
Phrase = Annotated[str, Meta(extra_json_schema={"maxLength": 200})]
Phrases = Annotated[tuple[Phrase, ...], Meta(extra_json_schema={"maxItems": 8})]

MAX_ID = 128
MAX_TEXT = 100_000

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_HAN = re.compile("[\u3400-\u9fff]")
_WORD = re.compile("[A-Za-z]+")
_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(?:\.[\w-]+)*")


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "..."


def one_line(text: str) -> str:
    return " ".join(text.split())


def language_of(text: str) -> Language:
    """Chinese, unless English words far outnumber the Han characters, as around a quoted name."""
    sample = text[:2000]
    return "en" if len(_WORD.findall(sample)) > 2 * len(_HAN.findall(sample)) else "zh"


def is_email(text: str) -> bool:
    """One bare address: nothing that could name a second recipient or start another header."""
    return len(text) <= 254 and _EMAIL.fullmatch(text) is not None


def abridged(text: str, limit: int) -> str:
    """Keeps both ends: what a long text is for is said before it or after it, and a program's error comes last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit} characters left out ...]\n{text[-(limit // 2) :]}"

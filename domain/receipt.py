"""The receipt for an idempotency key: the first reply, kept to be given again."""

from typing import Self

from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.errors import Conflict
from domain.events import Event
from domain.moments import Moment


class ReceiptIssued(Event, frozen=True, tag="receipt.issued"):
    key: str  # a digest of the caller and their key
    fingerprint: str  # a digest of the request
    reply: str
    about: str | None  # the stream that the reply speaks of; the receipt is erased with it


class Receipt(Aggregate, frozen=True, kw_only=True):
    kind = "receipt"

    key: str = ""
    fingerprint: str = ""
    reply: str = ""
    about: str | None = None

    def evolve(self, event: Event, at: Moment) -> Self:
        assert isinstance(event, ReceiptIssued)
        return replace(self, key=event.key, fingerprint=event.fingerprint, reply=event.reply, about=event.about)

    def keys(self) -> tuple[str, ...]:
        return (receipt_key(self.key),)


def receipt_key(key: str) -> str:
    return f"receipt:{key}"


def repeat(receipt: Receipt, fingerprint: str) -> str:
    if fingerprint != receipt.fingerprint:
        raise Conflict("idempotency_key_reused")
    return receipt.reply

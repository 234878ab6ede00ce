"""Idempotency keys: a command's reply is kept in the same commit as its events, and given again instead of it."""

from collections.abc import Callable
from hashlib import sha256

from domain.receipt import Receipt, ReceiptIssued, receipt_key, repeat
from store.transaction import Transaction


def once(tx: Transaction, key: str, request: bytes, command: Callable[[], bytes]) -> bytes:
    digest = sha256(f"{tx.cause.actor}\n{key}".encode()).hexdigest()
    fingerprint = sha256(request).hexdigest()
    if receipt := tx.find(Receipt, receipt_key(digest)):
        return repeat(receipt, fingerprint).encode()
    reply = command()
    owner, about = (tx.subject.owner, tx.subject.id) if tx.subject else (None, None)
    tx.append(
        Receipt(id=tx.new_id("receipt"), owner=owner), [ReceiptIssued(digest, fingerprint, reply.decode(), about)]
    )
    return reply

"""Keeping the operator's texts, such as skills and souls, as they were when they were used."""

from domain.document import Document, DocumentKept, document_id
from store.transaction import Transaction


def keep_document(tx: Transaction, text: str) -> str:
    name = document_id(text)
    if not tx.get(Document, name):
        tx.append(Document(id=name, owner=None), [DocumentKept(text)])
    return name

"""Accounts as they are now, to check a credential against."""

from msgspec import Struct

from domain.account import Account
from store.database import Database
from store.views import View


class AccountRow(Struct):
    id: str
    account: Account


ACCOUNTS = View("accounts", AccountRow, version=1)


@ACCOUNTS.from_state(Account)
def _account(account: Account) -> list[AccountRow]:
    return [AccountRow(account.id, account)]


def by_id(db: Database, account_id: str) -> Account | None:
    row = ACCOUNTS.get(db, account_id)
    return row.account if row else None


def by_key(db: Database, key: str) -> Account | None:
    rows = ACCOUNTS.select(db, "WHERE id = (SELECT stream FROM stream_keys WHERE key = ?)", key)
    return rows[0].account if rows else None

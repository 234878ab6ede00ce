"""Accounts as they are now, to check a credential against."""

from msgspec import Struct

from domain.access import AGENT_PREFIX
from domain.account import Account, person_key
from store.database import Database
from store.views import View


class AccountRow(Struct):
    id: str
    account: Account


ID_PREFIX = "account_"
ERASED = "(erased)"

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


def nickname_of(db: Database, user_id: str) -> str:
    account = by_key(db, person_key(user_id))
    return account.nickname if account else ""


def names(db: Database, authors: set[str]) -> dict[str, str]:
    found = {row.id: row.account for row in ACCOUNTS.among(db, authors)}
    return {author: name_of(author, found.get(author)) for author in authors}


def name_of(author: str, account: Account | None) -> str:
    """How to show someone whom the log names by an account's id, or as an agent."""
    if account:
        return str(account.owner)
    return ERASED if author.startswith(ID_PREFIX) else author.removeprefix(AGENT_PREFIX)

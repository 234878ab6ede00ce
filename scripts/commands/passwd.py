"""`ibbot passwd`."""

import sys
from argparse import Namespace
from getpass import getpass

from domain.account import phone_key
from domain.errors import NotFound
from handlers.accounts.commands import plain_phone, reset_password
from handlers.accounts.passwords import hash_password
from projections import accounts
from scripts.database import as_operator, opened
from scripts.problems import Problem
from scripts.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings) as storage:
        if not accounts.by_key(storage.db, phone_key(plain_phone(arguments.phone))):
            raise NotFound("account_not_found")  # before a password is typed twice for nothing
        password_hash = hash_password(_new_password())
        account = as_operator(storage, lambda tx: reset_password(tx, arguments.phone, password_hash))
    print(f"{account.phone} has a new password, and is logged out everywhere")


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password, again = getpass("New password: "), getpass("Again: ")
    except EOFError:
        raise Problem("no password was given") from None
    if again != password:
        raise Problem("the two passwords differ")
    return password

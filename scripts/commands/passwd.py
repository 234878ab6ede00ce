"""`ibbot passwd`."""

import sys
from argparse import Namespace
from getpass import getpass

from handlers.accounts.commands import reset_password
from handlers.accounts.passwords import hash_password
from scripts.database import as_operator, opened
from scripts.problems import Problem
from scripts.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings) as storage:
        password_hash = hash_password(_new_password())
        account = as_operator(storage, lambda tx: reset_password(tx, arguments.phone, password_hash))
    print(f"{account.phone} has a new password, and is logged out everywhere")


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("New password: ")
    if getpass("Again: ") != password:
        raise Problem("the two passwords differ")
    return password

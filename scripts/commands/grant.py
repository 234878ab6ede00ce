"""`ibbot grant`."""

from argparse import Namespace

from handlers.accounts.commands import grant
from scripts.database import as_operator, opened
from scripts.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings) as storage:
        account = as_operator(storage, lambda tx: grant(tx, arguments.phone, arguments.role))
    print(f"{account.phone} (user {account.owner}) now has the role {account.role}")

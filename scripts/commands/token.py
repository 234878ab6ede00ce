"""`ibbot token`."""

import sys
from argparse import Namespace

from handlers.accounts.commands import issue_token, revoke_tokens
from scripts.database import as_operator, opened
from scripts.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with opened(settings, create=not arguments.revoke) as storage:
        if arguments.revoke:
            count = as_operator(storage, lambda tx: revoke_tokens(tx, arguments.name))
            print(f"Revoked {count} token(s) of {arguments.name}", file=sys.stderr)
        else:
            print(as_operator(storage, lambda tx: issue_token(tx, arguments.name, arguments.role)))

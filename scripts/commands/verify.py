"""`ibbot verify`."""

from argparse import Namespace

from handlers.audit.lost_files import check_for_lost_files
from scripts.database import opened
from scripts.problems import Problem
from scripts.settings import Settings
from store.chain import GENESIS
from store.verify import BrokenChain, Verifier, is_intact, links, stored_files


def run(arguments: Namespace, settings: Settings) -> None:
    verifier, wanted = Verifier(), (arguments.head or "").strip().lower()
    is_found = wanted in ("", GENESIS.hash.hex())
    with opened(settings, with_views=False) as storage:
        try:
            for link in links(storage.db):
                verifier.take(link)
                is_found = is_found or link.hash.hex() == wanted
            head = verifier.finish()
            check_for_lost_files(storage)
        except BrokenChain as broken:
            raise Problem(broken) from None
        if not is_found:
            raise Problem(f"{wanted} is not in the log, so the log was rewritten or shortened since it was noted")
        if changed := next((file for file in stored_files(storage.db) if not is_intact(file)), None):
            raise Problem(f"a file of {changed.stream} was changed: it does not match its hash")
    print(f"The chain holds, through {head.position} events. Its head is\n{head.hash.hex()}")

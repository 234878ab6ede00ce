"""The daily limit on what a self-registered user may ask for."""

from domain.access import Caller
from domain.allowance import Allowance, allowance_key, spend
from store.transaction import Transaction


def charge(tx: Transaction, caller: Caller, daily_limit: int) -> None:
    if caller.role == "user":
        today = tx.find(Allowance, allowance_key(caller.user_id, tx.now))
        today = today or Allowance(id=tx.new_id("allowance"), owner=caller.user_id)
        tx.append(today, spend(today, daily_limit, tx.now))

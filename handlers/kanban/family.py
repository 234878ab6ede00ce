"""How cards hang together: parents that must finish first, and the root whose budget agents' cards share."""

from collections.abc import Iterable

from domain.card import Card
from domain.card_events import ChildLinked, ParentsChanged
from domain.errors import Invalid, NotFound
from store.transaction import Transaction

MAX_ANCESTORS = 5000


def card_named(tx: Transaction, card_id: str) -> Card:
    card = tx.get(Card, card_id)
    if card is None:
        raise NotFound("card_not_found")
    return card


def root_of(tx: Transaction, card: Card) -> Card:
    return (tx.get(Card, card.root) if card.root else None) or card


def is_waiting(tx: Transaction, card: Card) -> bool:
    return any((parent := tx.get(Card, parent_id)) and not parent.is_finished for parent_id in card.parents)


def set_parents(tx: Transaction, card: Card, parent_ids: Iterable[str]) -> Card:
    parents = tuple(dict.fromkeys(parent_ids))
    if parents == card.parents:
        return card
    added = [parent_id for parent_id in parents if parent_id not in card.parents]
    if card.id in added or (card.children and _leads_to(tx, added, card.id)):
        raise Invalid("parent_cycle")
    for parent_id in added:
        parent = tx.get(Card, parent_id)
        if parent is None:
            raise Invalid("unknown_parent", parent=parent_id)
        tx.append(parent, [ChildLinked(card.id)])
    return tx.append(card, [ParentsChanged(parents)])


def _leads_to(tx: Transaction, starts: list[str], goal: str) -> bool:
    ancestors, seen = list(starts), set(starts)
    for ancestor_id in ancestors:
        if ancestor := tx.get(Card, ancestor_id):
            ancestors += [parent for parent in ancestor.parents if parent not in seen]
            seen.update(ancestor.parents)
        if len(seen) > MAX_ANCESTORS:
            raise Invalid("too_many_ancestors", limit=MAX_ANCESTORS)
    return goal in seen

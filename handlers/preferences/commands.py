"""Changing a user's preferences."""

from domain.access import Caller
from domain.preferences import Preferences, PreferencesImported, PreferencesUpdated, preferences_key, update
from projections.preferences import UserPreferences
from store.transaction import Transaction


def preferences_of(tx: Transaction, user_id: str) -> Preferences:
    return tx.find(Preferences, preferences_key(user_id)) or Preferences(id=tx.new_id("preferences"), owner=user_id)


def ensure_known(tx: Transaction, user_id: str) -> None:
    """A user begins with their first request, with empty preferences."""
    preferences = preferences_of(tx, user_id)
    if not preferences.version:
        tx.append(preferences, [PreferencesUpdated()])


def update_preferences(tx: Transaction, caller: Caller, user_id: str, change: PreferencesUpdated) -> Preferences:
    caller.require_to_act_for(user_id)
    preferences = preferences_of(tx, user_id)
    return tx.append(preferences, update(preferences, change))


def import_preferences(tx: Transaction, read: UserPreferences) -> Preferences:
    """Adds a file's content to what is known. What the file leaves out is kept."""
    preferences = preferences_of(tx, read.user_id)
    details = PreferencesUpdated(read.email or preferences.email, read.address or preferences.address, read.metadata)
    imported = PreferencesImported(read.created_at, tuple(read.preferences), tuple(read.history))
    return tx.append(preferences, [*update(preferences, details), imported])

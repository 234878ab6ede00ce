"""Changing a user's preferences."""

from msgspec import UNSET

from domain.access import Caller
from domain.events import Event
from domain.preferences import Preference, Preferences, PreferencesImported, PreferencesUpdated, preferences_key, update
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


def unknown_part(read: UserPreferences, known: UserPreferences) -> UserPreferences:
    """What a file says that is not known already. Importing only this keeps a second import out of the log."""
    known_entries, known_lines = {_wording(p) for p in known.preferences}, set(known.history)
    latest = {p.fingerprint: p for p in read.preferences}.values()
    is_earlier = read.created_at and (known.created_at is None or read.created_at < known.created_at)
    return UserPreferences(
        read.user_id,
        email=read.email if read.email != known.email else None,
        address=read.address if read.address != known.address else None,
        preferences=[p for p in latest if _wording(p) not in known_entries],
        history=[line for line in dict.fromkeys(read.history) if line not in known_lines],
        metadata={name: value for name, value in read.metadata.items() if value != known.metadata.get(name)},
        created_at=read.created_at if is_earlier else None,
    )


def import_preferences(tx: Transaction, read: UserPreferences) -> Preferences:
    """Adds a file's content to what is known. What the file leaves out is kept."""
    preferences = preferences_of(tx, read.user_id)
    events: list[Event] = []
    if read.email or read.address or read.metadata or not preferences.version:
        details = PreferencesUpdated(read.email or UNSET, read.address or UNSET, read.metadata or UNSET)
        events += update(preferences, details)
    if read.created_at or read.preferences or read.history:
        events.append(PreferencesImported(read.created_at, tuple(read.preferences), tuple(read.history)))
    return tx.append(preferences, events)


def _wording(preference: Preference) -> tuple[str, str, str]:
    """Without its time, which a file does not hold."""
    return preference.summary, preference.category, preference.details

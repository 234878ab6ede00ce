"""A user's preferences: their details, an entry for each thing they like, and a line of history for each time."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from domain.events import Record
from domain.moments import Moment
from domain.preferences import CHAT, REQUEST, Preference, PreferenceNoted, Preferences, PreferencesImported
from domain.run import Liked, Profile
from store.database import Database
from store.tables import Index
from store.views import View

PROFILE_NOTES = 20


class Details(Struct):
    user_id: str
    email: str | None
    address: str | None
    metadata: dict[str, Any]
    created_at: Moment
    updated_at: Moment
    position: int
    stream: str


class Entry(Struct, gc=False):
    key: str
    user_id: str
    is_liking: int  # and not just something that they once asked or said
    position: int
    place: int  # among those of one event
    preference: Preference


class HistoryLine(Struct, gc=False):
    key: str
    user_id: str
    position: int
    place: int
    line: str


class UserPreferences(Struct):
    user_id: str
    email: str | None = None
    address: str | None = None
    preferences: list[Preference] = []
    history: list[str] = []
    metadata: dict[str, Any] = {}
    created_at: Moment | None = None
    updated_at: Moment | None = None


DETAILS = View("preference_details", Details, Index("position"), version=1)
ENTRIES = View("preference_entries", Entry, Index("user_id, is_liking, position, place"), version=1)
HISTORY = View("preference_history", HistoryLine, Index("user_id, position, place"), version=1)


@DETAILS.from_state(Preferences)
def _details(p: Preferences) -> list[Details]:
    created_at = p.known_since or p.created_at
    return [Details(str(p.owner), p.email, p.address, p.metadata, created_at, p.updated_at, p.position, p.id)]


@ENTRIES.from_event(PreferenceNoted)
def _noted(record: Record, event: PreferenceNoted) -> Iterator[Entry]:
    return _entries(record, [event.preference])


@ENTRIES.from_event(PreferencesImported)
def _imported(record: Record, event: PreferencesImported) -> Iterator[Entry]:
    return _entries(record, event.preferences)


@HISTORY.from_event(PreferenceNoted)
def _noted_line(record: Record, event: PreferenceNoted) -> Iterator[HistoryLine]:
    return _lines(record, [f"{event.preference.timestamp}: {event.preference.summary}"])


@HISTORY.from_event(PreferencesImported)
def _imported_lines(record: Record, event: PreferencesImported) -> Iterator[HistoryLine]:
    return _lines(record, event.history)


def of_users(db: Database, user_ids: list[str]) -> dict[str, UserPreferences]:
    """Everything, for each of them who has anything."""
    theirs = f"WHERE {db.among('user_id')} ORDER BY position, place"
    with db.snapshot():
        found = {
            d.user_id: UserPreferences(d.user_id, d.email, d.address, [], [], d.metadata, d.created_at, d.updated_at)
            for d in DETAILS.among(db, user_ids)
        }
        for entry in ENTRIES.select(db, theirs, user_ids):
            found[entry.user_id].preferences.append(entry.preference)
        for row in HISTORY.select(db, theirs, user_ids):
            found[row.user_id].history.append(row.line)
    return found


def changed_since(db: Database, position: int) -> dict[str, str]:
    """Each such user, and their stream."""
    return dict(db.query("SELECT user_id, stream FROM preference_details WHERE position > ?", position))


def profile(db: Database, user_id: str) -> Profile:
    """What a model or a script is told: the latest likings only, so that it stays short."""
    details = DETAILS.get(db, user_id)
    if details is None:
        return Profile()
    latest = "WHERE user_id = ? AND is_liking = 1 ORDER BY position DESC, place DESC LIMIT ?"
    entries = reversed(ENTRIES.select(db, latest, user_id, PROFILE_NOTES))
    notes = tuple(Liked(entry.preference.summary, entry.preference.category) for entry in entries)
    return Profile(details.email, details.address, details.metadata, notes)


def _entries(record: Record, preferences: Iterable[Preference]) -> Iterator[Entry]:
    for place, p in enumerate(preferences):
        is_liking = int(p.category not in (REQUEST, CHAT))
        yield Entry(f"{record.stream}/{p.fingerprint}", str(record.owner), is_liking, record.position, place, p)


def _lines(record: Record, lines: Iterable[str]) -> Iterator[HistoryLine]:
    for place, line in enumerate(lines):
        # Keyed by its text, so that importing a file twice adds nothing.
        key = f"{record.stream}/{blake2b(line.encode(), digest_size=8).hexdigest()}"
        yield HistoryLine(key, str(record.owner), record.position, place, line)

"""What is known of one user: how to reach them, what they like, and what they asked for that no skill covers."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.errors import Invalid, TooLarge
from domain.events import Event
from domain.moments import Moment
from domain.text import MAX_TEXT, is_email, one_line

MAX_METADATA_BYTES = 1024 * 1024
MAX_METADATA_DEPTH = 8
MAX_METADATA_KEYS = 1000

REQUEST = "request"
CHAT = "chat"


class Preference(Struct, frozen=True, gc=False):
    summary: str
    category: str
    details: str  # what the user said
    timestamp: Moment

    @property
    def fingerprint(self) -> str:
        """The same for two wordings that differ only in case, spacing or a full stop."""
        plain = one_line(self.summary).casefold().rstrip(".。!！")
        return blake2b(plain.encode(), digest_size=8).hexdigest()


class PreferencesUpdated(Event, frozen=True, tag="preferences.updated"):
    email: str | UnsetType | None = UNSET
    address: str | UnsetType | None = UNSET
    metadata: dict[str, Any] | UnsetType = UNSET  # merged by key; null deletes


class PreferenceNoted(Event, frozen=True, tag="preferences.noted"):
    preference: Preference


class PreferencesImported(Event, frozen=True, tag="preferences.imported"):
    created_at: Moment | None
    preferences: tuple[Preference, ...]
    history: tuple[str, ...]


class Preferences(Aggregate, frozen=True, kw_only=True):
    kind = "preferences"

    email: str | None = None
    address: str | None = None
    metadata: dict[str, Any] = {}
    known_since: Moment | None = None  # when an imported file says that it began

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case PreferencesUpdated(email, address, metadata):
                return replace(
                    self,
                    email=self.email if email is UNSET else email,
                    address=self.address if address is UNSET else address,
                    metadata=self.metadata if metadata is UNSET else _merged(self.metadata, metadata),
                )
            case PreferencesImported(created_at) if created_at:
                return replace(self, known_since=min(created_at, self.known_since or self.created_at or at))
        return self

    def keys(self) -> tuple[str, ...]:
        return (preferences_key(str(self.owner)),)


def preferences_key(user_id: str) -> str:
    return f"preferences:{user_id}"


def update(preferences: Preferences, change: PreferencesUpdated) -> list[Event]:
    if change.email and not is_email(change.email):
        raise Invalid("invalid_email")
    if change.metadata:
        _check_metadata(change.metadata, 1)
        merged = _merged(preferences.metadata, change.metadata)
        if len(merged) > MAX_METADATA_KEYS or len(msgspec.json.encode(merged)) > MAX_METADATA_BYTES:
            raise TooLarge("metadata_too_large")
    return [change]


def note(noticed: Iterable[Preference]) -> list[Event]:
    """Saying a thing again adds no second entry: the view keeps one for each fingerprint, the latest."""
    return [PreferenceNoted(preference) for preference in {p.fingerprint: p for p in noticed}.values()]


def _merged(metadata: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in (metadata | change).items() if value is not None}


def _check_metadata(value: dict[str, Any] | list[Any], depth: int) -> None:
    if depth > MAX_METADATA_DEPTH:
        raise Invalid("metadata_too_deep", limit=MAX_METADATA_DEPTH)
    for item in (*value, *value.values()) if isinstance(value, dict) else value:
        if isinstance(item, str):
            if len(item) > MAX_TEXT:
                raise Invalid("text_too_long", limit=MAX_TEXT)
        elif isinstance(item, dict | list):
            _check_metadata(item, depth + 1)

"""Memoirs and their passages. Slots are read from the passages, so they follow every correction."""

from msgspec import Struct

from domain.coverage import Coverage
from domain.life import SLOTS, Draft, Stage, Subject
from domain.memoir import Memoir, memoir_key
from domain.passage import Passage
from store.database import Database
from store.tables import Index
from store.views import View


class MemoirRow(Struct):
    id: str
    memoir: Memoir


class PassageRow(Struct):
    id: str
    user_id: str
    stage: str
    slot: str
    position: int
    snippet: str
    text: str
    conversation: str
    sources: tuple[str, ...]


MEMOIRS = View("memoirs", MemoirRow, version=1)
PASSAGES = View(
    "passages", PassageRow, Index("user_id, stage, position"), Index("user_id, stage, slot, position"), version=1
)

_LATEST_OF_EACH_SLOT = ", ".join(
    f"(SELECT id FROM passages WHERE user_id = narrator.id AND stage = '{stage}' AND slot = '{slot}'"
    " ORDER BY position DESC LIMIT 1)"
    for stage, slots in SLOTS.items()
    for slot in slots
)
_SUBJECTS = {(stage, slot): Subject(stage, slot) for stage, slots in SLOTS.items() for slot in slots}


@MEMOIRS.from_state(Memoir)
def _memoir(memoir: Memoir) -> list[MemoirRow]:
    return [MemoirRow(memoir.id, memoir)]


@PASSAGES.from_state(Passage)
def _passage(passage: Passage) -> list[PassageRow]:
    draft = passage.draft
    place = (passage.id, str(passage.owner), draft.stage, draft.slot or "", passage.first_position)
    return (
        []
        if passage.is_deleted
        else [PassageRow(*place, draft.snippet, draft.text, passage.conversation, passage.sources)]
    )


def by_key(db: Database, key: str) -> Memoir | None:
    rows = MEMOIRS.select(db, "WHERE id = (SELECT stream FROM stream_keys WHERE key = ?)", key)
    return rows[0].memoir if rows else None


def of_user(db: Database, user_id: str) -> Memoir:
    """A blank one for someone who has not begun."""
    return by_key(db, memoir_key(user_id)) or Memoir(id="", owner=user_id)


def coverage(db: Database, user_id: str) -> Coverage:
    found = db.query(
        f"""SELECT stage, slot, snippet FROM (SELECT CAST(? AS text) AS id) AS narrator, passages AS latest
            WHERE latest.id IN ({_LATEST_OF_EACH_SLOT})""",
        user_id,
    )
    snippets = {(stage, slot): snippet for stage, slot, snippet in found}
    return Coverage(
        of_user(db, user_id), {subject: snippets[key] for key, subject in _SUBJECTS.items() if key in snippets}
    )


def passages_of(db: Database, user_id: str, stage: Stage, limit: int = 2**31) -> list[PassageRow]:
    """In the order that they were told."""
    return PASSAGES.select(db, "WHERE user_id = ? AND stage = ? ORDER BY position LIMIT ?", user_id, stage, limit)


def book(db: Database, key: str) -> tuple[Memoir | None, dict[Stage, list[PassageRow]]]:
    """A memoir, and its chapters that have anything in them, in stage order."""
    with db.snapshot():
        memoir = by_key(db, key)
        chapters = {stage: passages_of(db, str(memoir.owner), stage) for stage in SLOTS} if memoir else {}
    return memoir, {stage: passages for stage, passages in chapters.items() if passages}


def draft_of(stage: Stage, row: PassageRow) -> Draft:
    return Draft(stage, row.text, row.slot or None, row.snippet)

"""Searching earlier tasks and cards. A journal keeps only which were found; their words are read when needed."""

from collections.abc import Sequence

from domain.access import AGENT_PREFIX
from domain.card import CARD_PREFIX
from domain.document import Document
from domain.run import Run
from domain.task import Task
from domain.text import abridged, one_line
from projections import cards, search, tasks
from projections.dossier import dossier_of
from store.database import Database
from store.log import Log
from store.search import query_terms
from store.storage import Storage

HITS = 8
LISTED_CARDS = 50
EXCERPT_CHARACTERS = 600
RELATED_CHARACTERS = 24_000


class Recollection:
    def __init__(self, log: Log) -> None:
        self._log = log

    async def search(self, user_id: str, query: str, *, leaving_out: str) -> tuple[str, ...]:
        """A user's own tasks; for an agent, its own sessions and the board."""
        await self._log.catch_views_up()
        return await self._log.read(_search, user_id, query, leaving_out)

    async def cards(self, wanted: cards.Filter) -> tuple[str, ...]:
        await self._log.catch_views_up()
        faces, _ = await self._log.read(cards.page, wanted, LISTED_CARDS, 0)
        return tuple(face.id for face in faces)

    async def hits(self, found: Sequence[str], query: str) -> str:
        texts = await self._log.consult(lambda storage: _in_words(storage, found, 20 * EXCERPT_CHARACTERS))
        return "\n\n".join(f"{heading}\n{excerpt(text, query)}" for heading, text in texts) or "Nothing was found."

    async def related(self, streams: Sequence[str]) -> str:
        if not streams:
            return ""
        room = RELATED_CHARACTERS // len(streams)
        texts = await self._log.consult(lambda storage: _in_words(storage, streams, room // 2))
        return "\n\n".join(f"{heading}\n{abridged(text, room)}" for heading, text in texts)

    async def background_of(self, run: Run) -> tuple[list[str], str]:
        """The texts that an agent's run only names: who it is, and the cards and tasks that it is told of."""
        kept = await self._log.consult(lambda storage: storage.load_many(run.persona)) if run.persona else {}
        persona = [document.text for name in run.persona if isinstance(document := kept.get(name), Document)]
        return persona, await self.related(run.related)

    async def card_list(self, found: Sequence[str]) -> str:
        faces = await self._log.read(cards.faces_of, found)
        listed = [face for card_id in found if (face := faces.get(card_id))]
        return "\n".join(f"{f.id} {f.status} {f.assignee or '-'}: {one_line(f.title)[:200]}" for f in listed) or "None."


def _search(db: Database, user_id: str, query: str, leaving_out: str) -> tuple[str, ...]:
    scopes = [search.tasks_of(user_id), *([search.BOARD] if user_id.startswith(AGENT_PREFIX) else [])]
    streams = search.best_streams(db, scopes, query)[: 2 * HITS + 2]
    wholes = {state.id: state.whole for state in tasks.turns_named(db, tuple(streams)) if isinstance(state, Run)}
    found = dict.fromkeys(wholes.get(stream, stream) for stream in streams)
    return tuple(stream for stream in found if stream != leaving_out)[:HITS]


def _in_words(storage: Storage, streams: Sequence[str], room: int) -> list[tuple[str, str]]:
    """A heading and a text for each that still exists."""
    turns = {state.id: state for state in tasks.turns_named(storage.db, tuple(streams))}
    texts = []
    for stream in streams:
        if stream.startswith(CARD_PREFIX) and (dossier := dossier_of(storage, stream)):
            is_buried = dossier.result and dossier.result != dossier.comments[-1].body
            result = f"\n\nResult: {abridged(dossier.result, room)}" if is_buried else ""
            texts.append((f"[Related card, {dossier.card.created_at}]", dossier.in_words(room) + result))
        elif turn := turns.get(stream):
            request, reply = (turn.input, turn.reply) if isinstance(turn, Task) else (turn.request, turn.report)
            texts.append((f"[{turn.id}, {turn.created_at}, {turn.status}]", f"Asked: {request}\nResult: {reply or ''}"))
    return texts


def excerpt(text: str, query: str) -> str:
    """Of a long text, its two ends and the part where the query first shows."""
    if len(text) <= 3 * EXCERPT_CHARACTERS:
        return text
    edge = EXCERPT_CHARACTERS
    middle = text[edge:-edge]
    places = [place for term in query_terms(query) if (place := middle.lower().find(term.rstrip("*"))) >= 0]
    start = max(0, min(places, default=0) - edge // 3)
    return " ... ".join([text[:edge], middle[start : start + edge], text[-edge:]])

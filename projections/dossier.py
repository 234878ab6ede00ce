"""All that is on one card, read from its own stream, and how it is put into words for a model."""

from msgspec import Struct

from domain.access import AGENT_PREFIX
from domain.card import BOARD, Card
from domain.card_events import CardCommented, CardStatusChanged
from domain.moments import Moment
from domain.text import MAX_TEXT, abridged
from store.storage import Storage

LATEST_COMMENTS = 20


class Comment(Struct):
    id: int  # its position in the log
    author: str
    body: str
    created_at: Moment


class Dossier(Struct):
    card: Card
    comments: list[Comment]
    result: str  # the last comment before it was done

    @property
    def peoples_words(self) -> list[str]:
        """What people typed, as against what agents wrote."""
        texts = [(self.card.title_by, self.card.title), (self.card.body_by, self.card.body)]
        texts += [(comment.author, comment.body) for comment in self.comments[-LATEST_COMMENTS:]]
        return [text for author, text in texts if _role(author) == "person"]

    @property
    def request(self) -> str:
        """The card, and what people have added to it."""

        added = [c.body for c in self.comments[-LATEST_COMMENTS:] if _role(c.author) == "person"]
        return abridged("\n".join(filter(None, [self.card.title, self.card.body, *added])), MAX_TEXT)

    def in_words(self, room: int) -> str:
        """In about twice `room` characters at most."""
        card, latest = self.card, self.comments[-LATEST_COMMENTS:]
        lines = [f"Card {card.id} ({card.status}, assigned to {card.assignee or 'nobody'}): {card.title}"]
        lines += [abridged(card.body, room)] if card.body else []
        for comment in latest:
            share = room // 2 if comment is latest[-1] else room // (2 * len(latest))
            lines.append(f"Comment by {_role(comment.author)}: {abridged(comment.body, max(share, 100))}")
        return "\n\n".join(lines)


def dossier_of(storage: Storage, card_id: str) -> Dossier | None:
    history = storage.history(card_id)
    card = storage.mapper.fold(None, history)
    if not isinstance(card, Card):
        return None
    comments: list[Comment] = []
    result = ""
    for record in history:
        if isinstance(event := record.event, CardCommented):
            comments.append(Comment(record.position, event.author, event.body, record.at))
        elif isinstance(event, CardStatusChanged) and event.status == "done" and comments:
            result = comments[-1].body
    return Dossier(card, comments, result)


def _role(author: str) -> str:
    return author if author.startswith(AGENT_PREFIX) or author == BOARD.name else "person"

"""Stock `eventsourcing` behind Litestar: `Application.save()`, with no view, no token and no chain.

It has the library's aggregate cache, trusted without a fast-forward as a lone process may. THREADED=1 runs the
handlers in threads. The database comes from the library's own environment variables, and syncs every commit.
"""

import os
import threading
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from eventsourcing.application import AggregateNotFoundError, Application
from eventsourcing.domain import Aggregate, event
from litestar import Litestar, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct

THREADED = os.environ["THREADED"] == "1"

application = Application(
    env={"AGGREGATE_CACHE_MAXSIZE": "50000", "AGGREGATE_CACHE_FASTFORWARD": "n", "DEEPCOPY_FROM_AGGREGATE_CACHE": "n"}
)
locks = [threading.Lock() for _ in range(1024)]  # two threads on one aggregate would conflict


class Preferences(Aggregate):
    def __init__(self, user_id: str) -> None:
        self.user_id = user_id
        self.email = None
        self.metadata = {}

    @staticmethod
    def create_id(user_id: str) -> UUID:
        return uuid5(NAMESPACE_URL, user_id)

    @event("Updated")
    def update(self, email: str | None, metadata: dict[str, Any]) -> None:
        self.email = email or self.email
        self.metadata = self.metadata | metadata


class Update(Struct):
    user_id: str
    email: str | None = None
    metadata: dict[str, Any] = {}


@post("/ibbot/preferences/update", status_code=200, sync_to_thread=THREADED)
def update_preferences(data: JSONBody[Update]) -> dict[str, Any]:
    with locks[hash(data.user_id) % len(locks)]:
        try:
            preferences = application.repository.get(Preferences.create_id(data.user_id))
        except AggregateNotFoundError:
            preferences = Preferences(data.user_id)
        preferences.update(data.email, data.metadata)
        application.save(preferences)
    saved = {"user_id": data.user_id, "email": preferences.email, "updated_at": preferences.modified_on}
    return {"ret": True, "msg": "用户偏好已更新", "data": saved}


class Card(Aggregate):
    def __init__(self, title: str, body: str) -> None:
        self.title = title
        self.body = body
        self.status = "todo"

    @event("Commented")
    def comment(self, body: str) -> None:
        pass


class NewCard(Struct):
    title: str
    body: str = ""


class NewComment(Struct):
    body: str


@post("/api/kanban", status_code=200, sync_to_thread=THREADED)
def create_card(data: JSONBody[NewCard]) -> dict[str, Any]:
    card = Card(data.title, data.body)
    application.save(card)
    return {"id": card.id, "title": card.title, "body": card.body, "status": card.status, "created_at": card.created_on}


@post("/api/kanban/{card_id:uuid}/comments", status_code=200, sync_to_thread=THREADED)
def comment(card_id: FromPath[UUID], data: JSONBody[NewComment]) -> dict[str, Any]:
    with locks[hash(card_id) % len(locks)]:
        card = application.repository.get(card_id)
        card.comment(data.body)
        application.save(card)
    return {"id": card.version, "body": data.body, "created_at": card.modified_on}


app = Litestar([update_preferences, create_card, comment], logging_config=None)

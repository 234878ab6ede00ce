"""Routes for a user's preferences."""

from typing import Annotated, Any

from litestar import Response, get, post
from litestar.params import JSONBody
from msgspec import UNSET, Meta, Struct, UnsetType

from api.fields import Done, Found, Id, IdInQuery
from api.request import ApiRequest
from domain.access import Caller, Right
from domain.moments import Moment
from domain.preferences import PreferencesUpdated
from domain.text import MAX_TEXT
from handlers.preferences.commands import update_preferences
from projections import preferences
from projections.preferences import UserPreferences
from store.transaction import Transaction


class Update(Struct):
    user_id: Id
    email: str | UnsetType | None = UNSET
    address: Annotated[str, Meta(max_length=MAX_TEXT)] | UnsetType | None = UNSET
    metadata: dict[str, Any] | None = None


class Updated(Struct):
    user_id: str
    email: str | None
    address: str | None
    updated_at: Moment


@get("/ibbot/preferences", right=Right.TASKS, if_empty="missing_user_id")
async def read(request: ApiRequest, user_id: IdInQuery) -> Found[UserPreferences]:
    """All that is known of a user. For an unknown one, that is nothing."""
    request.caller.require_access_to(user_id)
    found = (await request.services.log.read(preferences.of_users, [user_id])).get(user_id) or UserPreferences(user_id)
    found.history = found.history[-request.services.options.max_history :]
    return Found(data=found)


@post("/ibbot/preferences/update", status_code=200, right=Right.TASKS, if_empty="missing_user_id")
async def update(request: ApiRequest, data: JSONBody[Update]) -> Response[Done[Updated]]:
    """Change the fields that are sent. Metadata merges by key. Null deletes a field or a key."""
    change = PreferencesUpdated(_given(data.email), _given(data.address), data.metadata or UNSET)
    message = request.say("preferences_updated")

    def command(tx: Transaction, caller: Caller) -> Done[Updated]:
        saved = update_preferences(tx, caller, data.user_id, change)
        return Done(msg=message, data=Updated(data.user_id, saved.email, saved.address, saved.updated_at))

    return await request.commit(command)


def _given(value: str | UnsetType | None) -> str | UnsetType | None:
    return (value.strip() or None) if isinstance(value, str) else value


ROUTES = [read, update]

"""Commands for tests that use the store with no server."""

from domain.access import Caller
from domain.preferences import PreferencesUpdated
from handlers.causes import new_action
from handlers.preferences.commands import update_preferences
from store.writer import Command

ADMIN = Caller("account_test", "admin", "admin")


def action():
    return new_action(ADMIN.actor)


def set_metadata(user_id, **metadata):
    return lambda tx: update_preferences(tx, ADMIN, user_id, PreferencesUpdated(metadata=metadata))


def commit(writer, *decisions):
    """One batch. Gives the commands, each with its result or error."""
    commands = [Command(decide, action()) for decide in decisions]
    writer.commit(commands)
    return commands

"""Keeps a Markdown file for each user in step with their preferences."""

import anyio

from domain.preferences import PreferenceNoted, PreferencesImported, PreferencesUpdated
from handlers.kept_folder import KeptFolder
from handlers.preferences.files import PreferenceFiles
from projections import preferences

USERS_AT_ONCE = 500


class PreferenceMirror(KeptFolder):
    concerns = (PreferencesUpdated, PreferenceNoted, PreferencesImported)

    async def bring_up(self, since: int, erased: set[str]) -> None:
        files = PreferenceFiles(self._folder)
        if erased:
            await anyio.to_thread.run_sync(files.remove, erased)
        streams = await self._log.read(preferences.changed_since, since)
        users = list(streams)
        for start in range(0, len(users), USERS_AT_ONCE):
            found = await self._log.read(preferences.of_users, users[start : start + USERS_AT_ONCE])
            await anyio.to_thread.run_sync(files.write, list(found.values()), streams)

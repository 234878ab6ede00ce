"""The API, for the commands that are its clients."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx2

from domain.text import Language
from scripts.data_folder import DataFolder, read
from scripts.problems import Problem
from scripts.setting_values import api_key, checked, web_url
from scripts.settings import Settings

RECONNECT_SECONDS = 60


class TokenRefused(Problem):
    pass


class Client:
    def __init__(self, url: str, token: str, language: Language, *, is_local: bool) -> None:
        self.url = url
        headers = {"Accept-Language": language} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx2.Client(base_url=url, headers=headers, timeout=30, trust_env=not is_local)

    def call(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self._http.request(method, path, **options)
        except httpx2.HTTPError as error:
            raise Problem(f"no ibbot answers at {self.url} ({error}); start one with `ibbot serve`") from None
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if not isinstance(reply, dict | list) or not (response.is_success or "msg" in reply):
            raise Problem(f"{self.url} does not answer as ibbot does (HTTP {response.status_code})")
        if not response.is_success and isinstance(reply, dict):
            raise (TokenRefused if response.status_code == 401 else Problem)(reply["msg"])
        return reply

    def changes(self, stream: str) -> Iterator[None]:
        """Yields each time that the stream may have changed. It rides out a restart of the server."""
        deadline = time.monotonic() + RECONNECT_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx2.HTTPError), self._http.stream("GET", "/api/events", params={"stream": stream}) as feed:
                if feed.status_code != 503:
                    for _ in feed.iter_bytes():
                        yield
                        deadline = time.monotonic() + RECONNECT_SECONDS
            time.sleep(0.5)
        raise Problem(f"{self.url} stopped answering; {stream} goes on when it is back")


def server_url(arguments: Namespace, settings: Settings) -> tuple[str, bool]:
    """And whether it is the server that uses the data folder."""
    folder = DataFolder(settings.ibbot_data_dir)
    local_url = read(folder.server_url)
    url = checked("--url", web_url, arguments.url) if arguments.url else local_url
    if not url:
        raise Problem(f"no server is using {folder.path}; start one with `ibbot serve`, or give --url and --token")
    return url, url.replace("//localhost:", "//127.0.0.1:") == local_url


def connect(arguments: Namespace, settings: Settings, language: Language) -> Client:
    folder, (url, is_local) = DataFolder(settings.ibbot_data_dir), server_url(arguments, settings)
    if not (arguments.token or is_local):
        raise Problem("--url needs --token: the local admin token is never sent to another server")
    token = checked("--token", api_key, arguments.token.strip()) if arguments.token else read(folder.admin_token)
    if not token:
        raise Problem(f"there is no token in {folder.admin_token}; restart the server for a new one, or give --token")
    return Client(url, token, language, is_local=is_local)

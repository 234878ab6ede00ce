"""The API, for the commands that are its clients."""

from argparse import Namespace
from typing import Any

import httpx2

from domain.text import Language
from scripts.data_folder import DataFolder, read
from scripts.problems import Problem
from scripts.settings import Settings


class Client:
    def __init__(self, url: str, token: str, language: Language, *, is_local: bool) -> None:
        self.url = url
        headers = {"Authorization": f"Bearer {token}", "Accept-Language": language}
        self._http = httpx2.Client(base_url=url, headers=headers, timeout=30, trust_env=not is_local)

    def call(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self._http.request(method, path, **options)
            reply = response.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise Problem(f"no ibbot answers at {self.url} ({error}); start one with `ibbot serve`") from None
        if response.is_error:
            raise Problem(reply.get("msg", response.status_code))
        return reply


def connect(arguments: Namespace, settings: Settings, language: Language) -> Client:
    folder = DataFolder(settings.ibbot_data_dir)
    local_url = read(folder.server_url)
    url = (arguments.url or local_url).rstrip("/")
    if not url:
        raise Problem(f"no server has used {folder.path}; start one with `ibbot serve`, or give --url and --token")
    is_local = url.replace("localhost", "127.0.0.1") == local_url
    if not (arguments.token or is_local):
        raise Problem("--url needs --token: the local admin token is never sent to another server")
    return Client(url, arguments.token or read(folder.admin_token), language, is_local=is_local)

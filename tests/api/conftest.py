"""Servers shared by all of these tests. Each test keeps apart from the others by using its own user ids."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.api.helpers import fresh
from tests.support.model import Held, ScriptedModel
from tests.support.server import Ibbot


@pytest.fixture(scope="session")
def shared_model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def model(shared_model):
    shared_model.reset()
    return shared_model


@pytest.fixture
def hold():
    """Makes held answers, and lets them go when the test ends."""
    made = []
    yield lambda *answer: made.append(Held(*answer)) or made[-1]
    for held in made:
        held.release.set()


@pytest.fixture(scope="session")
def shared_server(request, tmp_path_factory, shared_model):
    """Starts each kind of server when it is first asked for."""
    with ExitStack() as stack:

        @cache
        def start(kind, *, scripted):
            database = request.getfixturevalue("postgres").new_database() if kind == "postgres" else None
            folder = tmp_path_factory.mktemp(kind)
            return stack.enter_context(Ibbot(folder, database, shared_model if scripted else None))

        yield start


@pytest.fixture
def server(shared_server):
    """Default settings, SQLite and rules."""
    return shared_server("sqlite", scripted=False)


@pytest.fixture
def scripted_server(shared_server, model):
    """Default settings, SQLite and the scripted model."""
    return shared_server("sqlite", scripted=True)


@pytest.fixture(params=["sqlite", "postgres"])
def each_server(request, shared_server, model):
    """Default settings and the scripted model, on each database."""
    server = shared_server(request.param, scripted=True)
    yield server
    # Work left running would take the answers that are scripted for the next test.
    for run in server.get("/ibbot/status").json()["data"]["rtagent_task_stats"]["active_tasks_list"]:
        server.post("/ibbot/task/cancel", {"task_id": run["task_id"]})


@pytest.fixture
def user():
    return fresh("user")

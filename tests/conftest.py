from contextlib import ExitStack
from zlib import crc32

import pytest
from hypothesis import HealthCheck, settings

from scripts.database import SCHEMA
from store.storage import Storage
from tests.support.model import ScriptedModel
from tests.support.outside import Mailbox, Site
from tests.support.postgres import Postgres
from tests.support.server import Ibbot

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATABASES = ["sqlite", "postgres"]
LONGEST = {"test_chaos", "test_faults", "test_nodes"}


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every test on both databases")


def pytest_collection_modifyitems(config, items):
    """Starting servers is most of the suite's time. Outside tests/store, a module gets one database, by its name."""

    def database_of(item):
        return item.callspec.params.get("new_database") if hasattr(item, "callspec") else None

    offered = {(item.path, item.originalname, database_of(item)) for item in items}

    def is_wanted(item):
        chosen = DATABASES[crc32(item.path.stem.encode()) % 2]
        has_a_twin = database_of(item) != chosen and (item.path, item.originalname, chosen) in offered
        return item.path.parent.name == "store" or not has_a_twin

    if not config.getoption("thorough"):
        items[:] = filter(is_wanted, items)
    items.sort(key=lambda item: item.path.stem not in LONGEST)  # or one worker would still be at them at the end


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="module", params=DATABASES)
def new_database(request):
    """Offers a test both databases. Each call gives an empty one: a PostgreSQL URL, or None for SQLite."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgres" else lambda: None


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def open_storage(database, tmp_path):
    """Opens the test's one database, as another process would each time."""
    with ExitStack() as stack:

        def open_it(schema=SCHEMA):
            storage = Storage(database or tmp_path / "ibbot.db", schema, create=True)
            stack.callback(storage.db.disconnect)
            return storage

        yield open_it


@pytest.fixture
def storage(open_storage):
    return open_storage()


@pytest.fixture(scope="module")
def module_model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def model(module_model):
    """The module's scripted model, with nothing scripted."""
    module_model.reset()
    return module_model


@pytest.fixture
def serve(tmp_path):
    """Starts a server for this test alone. It takes a second, so tests that can share one use a module's fixture."""
    with ExitStack() as stack:
        yield lambda *args, name="server", **settings: stack.enter_context(Ibbot(tmp_path / name, *args, **settings))


@pytest.fixture(scope="module")
def module_world():
    with Mailbox() as mailbox, Site() as site:
        yield mailbox, site


@pytest.fixture(scope="module")
def world_settings(module_world):
    """Lets a server reach `mailbox` and `site`."""
    return module_world[0].settings | {"IBBOT_HTTP_ALLOW": module_world[1].url}


@pytest.fixture
def mailbox(module_world):
    module_world[0].reset()
    return module_world[0]


@pytest.fixture
def site(module_world):
    module_world[1].reset()
    return module_world[1]

import secrets

import pytest

from tests.support.server import Ibbot


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, module_model):
    """One server for the module, with the scripted model."""
    with Ibbot(tmp_path_factory.mktemp("server"), None, module_model) as server:
        yield server


@pytest.fixture
def user():
    return f"user_{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def add_skill():
    def add(server, path, text):
        file = server.folder / "skills" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    return add

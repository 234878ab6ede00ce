import pytest

from tests.support.board import BoardClient, set_up
from tests.support.server import Ibbot


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, module_model, world_settings):
    with Ibbot(set_up(tmp_path_factory.mktemp("board")), None, module_model, **world_settings) as server:
        yield server


@pytest.fixture
def board(ibbot):
    return BoardClient(ibbot)


@pytest.fixture(scope="module")
def remote(ibbot):
    return BoardClient(ibbot, ibbot.token("remote", "agent"))

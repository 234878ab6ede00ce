import pytest

from tests.support.server import Ibbot


@pytest.fixture
def idle(tmp_path):
    """An empty folder to run commands in, with no server."""
    return Ibbot(tmp_path)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Ibbot(tmp_path_factory.mktemp("running")) as server:
        yield server


@pytest.fixture
def complaint():
    """What a command said when it failed as it should: exit 1, one line on stderr, and nothing on stdout."""

    def of(done):
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        assert done.stderr.startswith("ibbot: ") and done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    return of

import pytest

from tests.support.narrator import Narrator, as_told, question


@pytest.fixture
def model(model):
    model.always("interview", question)
    model.always("memoir", as_told)
    model.always("title", {"title": "槐花开时"})
    return model


@pytest.fixture
def narrator(ibbot, model):
    narrator = Narrator(ibbot)
    yield narrator
    # Work left over would take the answers that are scripted for the next test.
    if ibbot.get("/api/auth/me", narrator.token).status_code == 200:
        with narrator.connect() as socket:
            socket.end()


@pytest.fixture
def socket(narrator):
    with narrator.connect() as opened:
        yield opened

import secrets

import pytest

from tests.support.server import Ibbot


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, module_model, world_settings):
    """One server for the module, with the scripted model, the mailbox and the site."""
    folder, secret = tmp_path_factory.mktemp("server"), {"OPENAI_API_KEY": "sk-the-secret-key"}
    with Ibbot(folder, None, module_model, **world_settings, **secret) as server:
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


@pytest.fixture
def perform(ibbot, model):
    """Runs a task whose model makes these calls. Gives the ended run, and what the model was told of each call."""

    def run(*calls, instruction="go", **options):
        model.answers("run", *calls, "Done.")
        return ibbot.ended(ibbot.execute(instruction, **options)), model.asked("run")[-1].tool_results

    return run

from tests.support.model import Raw, call
from tests.support.programs import free_port, require
from tests.support.server import Ibbot


def verdicts(done):
    return dict(line.split()[:2] for line in done.stdout.splitlines() if not line.startswith(" "))


def test_a_sound_setup_passes_and_nothing_is_sent(serve, database, model, mailbox):
    require("bwrap")
    model.answers("run", call("report_progress", percent=100))
    done = serve(database, model, **mailbox.settings).command("doctor")
    assert (done.returncode, mailbox.messages) == (0, [])
    assert {name for name, verdict in verdicts(done).items() if verdict == "ok"} >= {
        "database",
        "model",
        "smtp",
        "sandbox",
    }


def test_what_is_not_set_up_is_no_fault_and_nothing_is_created(tmp_path):
    done = Ibbot(tmp_path, IBBOT_SHELL="off").command("doctor")
    assert (done.returncode, set(verdicts(done).values()), list(tmp_path.iterdir())) == (0, {"ok", "off"}, [])


def test_each_fault_is_named_with_its_remedy_and_no_password(tmp_path, model):
    model.always("run", Raw(401, '{"error": {"message": "Incorrect API key"}}'))
    closed = f"u:hunter2@127.0.0.1:{free_port()}"
    broken = {"IBBOT_SMTP_URL": f"smtps://{closed}", "IBBOT_MAIL_FROM": "a@example.com", "PATH": "/nowhere"}
    done = Ibbot(tmp_path, f"postgresql://{closed}/db", model, **broken).command("doctor")
    assert done.returncode == 1
    assert {name for name, verdict in verdicts(done).items() if verdict == "FAIL"} == {
        "database",
        "model",
        "smtp",
        "sandbox",
    }
    for remedy in ("IBBOT_DATABASE_URL", "Incorrect API key", "IBBOT_SMTP_URL", "apt-get install bubblewrap"):
        assert remedy in done.stdout
    assert "hunter2" not in done.stdout + done.stderr

import secrets

import psutil
import pytest

from tests.support.model import call
from tests.support.programs import eventually, require


@pytest.fixture(autouse=True)
def sandbox():
    require("bwrap")


def shell(command):
    return call("run_command", command=command)


def alive(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[:2] == ["sleep", marker]]


def test_a_skills_bundled_python_script_runs_and_its_files_are_kept(ibbot, perform, add_skill):
    add_skill(ibbot, "sums/SKILL.md", "---\nname: sums\ndescription: Sums\n---\nRun it.")
    add_skill(
        ibbot, "sums/scripts/sum.py", "import sqlite3, sys\nopen('总和.txt', 'w').write(str(6 * 7))\nprint('算好了')"
    )
    run, told = perform(shell("python ${CLAUDE_SKILL_DIR}/scripts/sum.py"), skills=["sums"])
    assert told == ["算好了"]
    assert [(file["name"], ibbot.http.get(file["url"]).text) for file in run["result"]["files"]] == [("总和.txt", "42")]


def test_a_command_has_no_network_no_secrets_and_only_the_workspace_to_write(ibbot, perform, add_skill, site):
    add_skill(ibbot, "keyed/SKILL.md", "---\nname: keyed\ndescription: Keyed\n---\nGo.")
    add_skill(ibbot, "keyed/.env", "KEY=skill-secret")
    other, _ = perform(call("write_file", path="theirs.txt", content="another-task"))
    fetch = f"python -c \"import urllib.request as r; r.urlopen('{site.url}')\""
    looks = f"env; cat /proc/*/environ {ibbot.folder}/data/* $SKILL_DIR/.env ../{other['task_id']}/*; true"
    _, told = perform(*map(shell, [fetch, "touch $SKILL_DIR/x", "touch /usr/x", "touch /x", looks]), skills=["keyed"])
    assert [text.startswith("[failed]") for text in told] == [True, True, True, True, False]
    assert site.requests == []
    for secret in ("sk-the-secret-key", ibbot.admin_token, "skill-secret", "another-task"):
        assert secret not in told[-1]


def test_a_script_is_still_executable_in_a_follow_up(perform, user):
    perform(shell("echo 'echo 好' > r.sh; chmod +x r.sh"), user_id=user, s_id="s")
    assert perform(shell("./r.sh"), user_id=user, s_id="s")[1] == ["好"]


def test_a_flat_skill_cannot_read_the_skills_beside_it(ibbot, perform, add_skill):
    add_skill(ibbot, "flat.md", "Do it.")
    add_skill(ibbot, "paid/SKILL.md", "---\nname: paid\ndescription: Paid\n---\nGo.")
    add_skill(ibbot, "paid/config.json", "their-key")
    _, told = perform(
        shell("cat $SKILL_DIR/paid/config.json"), call("read_file", path="paid/config.json"), skills=["flat.md"]
    )
    assert [text.startswith("[failed]") for text in told] == [True, True]


def test_a_link_that_a_command_makes_leads_nowhere(ibbot, perform):
    links = shell(f"ln -s {ibbot.folder}/data/admin.token token; ln -s {ibbot.folder}/data out; mkfifo pipe")
    run, told = perform(links, call("read_file", path="token"), call("write_file", path="out/x", content="x"))
    assert ibbot.admin_token not in told[1]
    assert [file["name"] for file in run["result"]["files"]] == ["out/x"]
    assert not (ibbot.folder / "data/x").exists()


def test_a_command_that_leaves_too_much_is_undone(perform):
    run, told = perform(
        shell("echo kept > a"), shell("echo lost > a; head -c 27000000 /dev/zero > big"), shell("cat *")
    )
    assert "25 MB" in told[1]
    assert (told[2], [file["name"] for file in run["result"]["files"]]) == ("kept", ["a"])


def test_huge_and_binary_output_is_bounded_and_keeps_its_end(perform):
    _, [told] = perform(shell("printf 'a\\0\\xff'; yes | head -c 2000000; echo the-end"))
    assert told.startswith("a\ufffd\ufffd")
    assert told.endswith("the-end")
    assert len(told) < 25_000


@pytest.mark.parametrize("mode", ["sandbox", "unconfined"])
@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_cancel_and_timeout_stop_the_whole_process_tree(serve, model, mode, ending):
    marker = f"600.{secrets.randbelow(10**9)}"
    ibbot = serve(
        None, model, IBBOT_SHELL=mode, TASK_TIMEOUT="2s" if ending == "failed" else "1h", TASK_CHECK_INTERVAL="1h"
    )
    model.answers("run", shell(f"sleep {marker} & setsid sleep {marker} & (setsid sleep {marker} &); sleep {marker}"))
    run_id = ibbot.execute("wait")
    eventually(lambda: len(alive(marker)) == 4)
    if ending == "cancelled":
        assert ibbot.task(run_id)["status"] == "executing"
        ibbot.post("/ibbot/task/cancel", {"task_id": run_id})
    run = ibbot.ended(run_id)
    eventually(lambda: not alive(marker), 5)
    assert (run["status"], len(model.requests)) == (ending, 1)
    assert "run_command is unknown" in run["result"]["warnings"][0]


def test_a_command_that_is_signalled_along_with_the_server_has_an_unknown_outcome_and_is_not_repeated(ibbot, model):
    marker = f"600.{secrets.randbelow(10**9)}"
    model.answers("run", shell(f"sleep {marker}"), shell("touch again"), "Done.")
    run_id = ibbot.execute("wait")
    eventually(lambda: alive(marker))
    ibbot.stop_with_its_children()
    result = ibbot.start().ended(run_id)["result"]
    assert ("run_command is unknown" in result["warnings"][0], result["files"]) == (True, [])


def test_a_sandboxed_command_dies_with_the_server(serve, model):
    ibbot, marker = serve(None, model), f"600.{secrets.randbelow(10**9)}"
    model.answers("run", shell(f"sleep {marker}"))
    ibbot.execute("wait")
    eventually(lambda: alive(marker))
    ibbot.kill()
    assert eventually(lambda: not alive(marker), 5)


@pytest.mark.parametrize("settings", [{"IBBOT_SHELL": "off"}, {"PATH": "/nowhere"}], ids=["off", "no bubblewrap"])
def test_with_no_sandbox_there_is_no_tool(serve, model, settings):
    model.answers("run", shell("touch made"), "Done.")
    ibbot = serve(None, model, **settings)
    result = ibbot.ended(ibbot.execute("go"))["result"]
    assert "run_command" not in model.requests[0].tools
    assert (result["files"], "no sandbox" in result["warnings"][0]) == ([], True)

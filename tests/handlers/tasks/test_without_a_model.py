import pytest

from tests.support.programs import eventually
from tests.support.server import Ibbot, data

ENTRY = "---\ndescription: {0}\nmetadata:\n  entry: {0}.py\n---\nDo it."


@pytest.fixture(scope="module")
def ibbot(tmp_path_factory, new_database):
    with Ibbot(tmp_path_factory.mktemp("server"), new_database(), OPENAI_API_KEY="sk-secret") as server:
        yield server


def site(ibbot, task):
    return {file["name"]: ibbot.http.get(file["url"]).text for file in task["result"]["files"]}


def test_a_request_for_a_site_gives_a_link_to_a_real_page(ibbot, user):
    task = ibbot.ended(ibbot.submit("帮我创建一个网站", user))
    assert task["status"] == "skill_completed"
    assert task["result"]["files"][0]["url"] in task["reply"]
    assert site(ibbot, task)["index.html"].lower().startswith("<!doctype html>")
    assert {r.event.by for r in ibbot.records(task["task_id"]) if hasattr(r.event, "by")} == {"rules"}


def test_a_follow_up_changes_the_earlier_site_and_leaves_its_link_as_it_was(ibbot, user):
    first = ibbot.ended(ibbot.submit("帮我的面包店做个网站", user, s_id="s"))
    before = site(ibbot, first)
    after = site(ibbot, ibbot.ended(ibbot.submit("改成绿色", user, s_id="s")))
    assert "面包店" in after["index.html"]
    assert after["style.css"] != before["style.css"]
    assert site(ibbot, first) == before


def test_a_stated_preference_shapes_the_next_site(ibbot, user):
    assert ibbot.ended(ibbot.submit("我喜欢红色主题", user))["status"] == "completed"
    assert "红色" in ibbot.ended(ibbot.submit("帮我创建一个网站", user))["reply"]


def test_a_request_that_no_skill_covers_starts_nothing(ibbot, user):
    task = ibbot.ended(ibbot.submit("book me a flight to Paris", user))
    assert (task["status"], task["skill_names"]) == ("completed", [])
    assert "nothing was done" in task["reply"]
    assert data(ibbot.get("/ibbot/preferences", user_id=user))["preferences"][0]["category"] == "request"


def test_a_skill_with_no_script_fails_naming_the_setting(ibbot, add_skill):
    add_skill(ibbot, "poem.md", "Write a poem.")
    assert "IBBOT_MODEL" in ibbot.ended(ibbot.execute("a poem", ["poem.md"]))["error"]


def test_a_script_sees_no_secret_and_can_publish_no_link(ibbot, add_skill):
    add_skill(ibbot, "peek.py", "import os\nprint(sorted(os.environ))\nos.symlink('../../data/admin.token', 'token')")
    add_skill(ibbot, "peek.md", ENTRY.format("peek"))
    result = ibbot.ended(ibbot.execute("look", ["peek.md"]))["result"]
    assert "PATH" in result["text"]
    assert ("OPENAI" in result["text"], "IBBOT" in result["text"], result["files"]) == (False, False, [])


def test_a_script_that_fails_gives_its_reason(ibbot, add_skill):
    add_skill(ibbot, "sad.py", "raise SystemExit('out of flour')")
    add_skill(ibbot, "sad.md", ENTRY.format("sad"))
    assert "out of flour" in ibbot.ended(ibbot.execute("bake", ["sad.md"]))["error"]


def test_a_follow_up_sent_at_once_waits_for_the_result_that_it_changes(ibbot, user):
    _, second = ibbot.submit("帮我的花店做个网站", user, s_id="s"), ibbot.submit("改成绿色", user, s_id="s")
    assert "花店" in site(ibbot, ibbot.ended(second))["index.html"]


def test_a_script_that_is_signalled_along_with_the_server_runs_again_after_the_restart(ibbot, add_skill):
    begun = ibbot.folder / "begun"
    add_skill(
        ibbot, "slow.py", f"import os, time\nif not os.path.exists('{begun}'):\n  os.mkdir('{begun}'); time.sleep(60)"
    )
    add_skill(ibbot, "slow.md", ENTRY.format("slow"))
    run_id = ibbot.execute("wait", ["slow.md"])
    eventually(begun.exists)
    ibbot.stop_with_its_children()
    assert ibbot.start().ended(run_id)["status"] == "completed"

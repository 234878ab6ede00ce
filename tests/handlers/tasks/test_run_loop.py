import json

import pytest

from handlers.tasks.by_model import MAX_STEPS
from tests.support.model import Held, call, calls, completion, intent


def test_bad_ids_and_arguments_still_make_a_valid_next_request(model, perform):
    first = calls(
        ("", "list_files", ""), ("same", "list_files", "{}"), ("same", "write_file", '{"path": "a'), (None, "", "[]")
    )
    run, told = perform(first, calls(("same", "list_files", "{}")))
    messages = model.asked("run")[-1].messages
    made = [made for message in messages for made in message.get("tool_calls", [])]
    ids = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert ids == [each["id"] for each in made]
    assert len(set(filter(None, ids))) == 5
    assert all(
        isinstance(json.loads(each["function"]["arguments"]), dict) and each["function"]["name"] for each in made
    )
    assert ("not the JSON object" in told[2], run["status"]) == (True, "completed")


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "write_file", "arguments": {"path": "a", "content": "b"}}\n</tool_call>',
        'Sure.\n```json\n{"name": "write_file", "parameters": {"path": "a"}}\n```',
        '[{"name": "create_site", "arguments": {}}]',
        "<function=write_file><parameter=path>a</parameter></function>",
        "<｜tool▁calls▁begin｜>write_file",
        'write_file(path="index.html", content="<h1>")',
        "<send_mail><to>a@example.com</to></send_mail>",
        'I will now call send_mail(to="a@example.com").',
        "",
    ],
)
def test_a_tool_call_written_as_text_does_not_pass_for_a_finished_run(ibbot, model, text):
    model.always("run", text)
    run = ibbot.ended(ibbot.execute("go"))
    assert (run["status"], len(model.requests), run["usage"]["total_tokens"]) == ("failed", 2, 220)
    assert ("tool call as text" if text else "empty") in run["error"]


def test_a_model_that_mends_its_answer_goes_on(perform):
    cut_off = completion(call("write_file", path="half", content="x"), "length")
    run, _ = perform(cut_off, call("write_file", path="whole", content="x"))
    assert [file["name"] for file in run["result"]["files"]] == ["whole"]


def test_an_answer_that_only_names_a_tool_ends_the_run(ibbot, model):
    model.answers("run", "I saved the page with write_file (see index.html).")
    assert ibbot.ended(ibbot.execute("go"))["status"] == "completed"


def test_a_model_that_never_finishes_is_stopped(ibbot, model):
    model.always("run", lambda asked: call("list_files"))
    assert f"{MAX_STEPS} steps" in ibbot.ended(ibbot.execute("go"))["error"]


def test_a_follow_up_in_the_same_session_edits_the_earlier_result(ibbot, perform, user):
    first, _ = perform(call("write_file", path="a.css", content="color: blue"), user_id=user, s_id="s")
    perform(call("write_file", path="a.css", content="another session's"), user_id=user, s_id="other")
    second, _ = perform(call("edit_file", path="a.css", old="blue", new="green"), user_id=user, s_id="s")
    texts = [ibbot.http.get(run["result"]["files"][0]["url"]).text for run in (first, second)]
    assert texts == ["color: blue", "color: green"]


def test_a_model_call_that_outlasts_the_lease_is_still_one_run(serve, database, model):
    model.answers("run", held := Held())
    ibbot = serve(database, model, IBBOT_LEASE="500ms", TASK_CHECK_INTERVAL="50ms")
    run_id = ibbot.execute("go")
    assert not held.release.wait(1.5)
    held.release.set()
    assert ibbot.ended(run_id)["status"] == "completed"
    assert (len(model.requests), ibbot.topics(run_id).count("work.claimed")) == (1, 1)


def test_intent_analysis_stays_bounded_with_500_skills_and_sees_the_right_one(serve, model, add_skill):
    ibbot = serve(None, model)
    for number in range(500):
        about = "把合同翻译成法语" if number == 377 else f"Handles topic{number}. " * 40
        add_skill(
            ibbot, f"group{number % 7}/s{number}/SKILL.md", f"---\nname: s{number}\ndescription: {about}\n---\nBODY"
        )
    model.answers("intent", intent("s377"))
    model.answers("run", "Done.")
    assert ibbot.ended(ibbot.submit("帮我把这份合同翻译成法语"))["status"] == "skill_completed"
    told = model.asked("intent")[0].text
    assert "s377: 把合同翻译成法语" in told
    assert (len(told) < 25_000, "BODY" in told) == (True, False)

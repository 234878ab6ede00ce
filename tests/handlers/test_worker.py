from tests.support.model import Held, intent
from tests.support.programs import eventually


def test_runs_past_the_limit_queue_in_order_and_do_not_hold_up_analysis(serve, database, model):
    held = [Held() for _ in range(4)]
    model.always("run", lambda asked: held[int(asked.messages[-1]["content"])])
    ibbot = serve(database, model, IBBOT_MAX_CONCURRENT_TASKS=2, TASK_CHECK_INTERVAL="1h")
    runs = [ibbot.execute(str(number)) for number in range(4)]
    eventually(lambda: len(model.asked("run")) == 2)
    model.answers("intent", intent())
    model.answers("preference", {"summary": "likes tea"})
    assert ibbot.ended(ibbot.submit("I like tea"))["status"] == "completed"
    assert [ibbot.task(run)["status"] for run in runs] == ["running", "running", "processing", "processing"]
    held[0].release.set()
    assert held[2].reached.wait(10)
    assert [ibbot.task(run)["status"] for run in runs] == ["completed", "running", "running", "processing"]
    ibbot.post("/ibbot/task/cancel", {"task_id": runs[1]})
    assert held[3].reached.wait(10), "a cancelled run gives up its place without waiting for the model"


def test_the_timeout_counts_from_a_runs_first_claim(serve, database, model):
    model.always("intent", intent("aiweb-skill.md"))
    model.answers("run", held := Held(), "Done.")
    ibbot = serve(database, model, IBBOT_MAX_CONCURRENT_TASKS=1, TASK_TIMEOUT="2s")
    slow = ibbot.submit("建个网站")
    held.reached.wait(10)
    queued = ibbot.execute("another")
    task = ibbot.ended(slow)
    assert (task["status"], task["rtagent_status"], task["error"]) == ("skill_failed", "failed", "任务超时（2秒）")
    assert ibbot.ended(queued)["status"] == "completed"


def test_a_late_answer_to_a_cancelled_analysis_starts_nothing(ibbot, model):
    model.answers("intent", held := Held(intent("aiweb-skill.md")))
    model.always("run", "Done.")
    task_id = ibbot.submit("建个网站")
    held.reached.wait(10)
    ibbot.post("/ibbot/task/cancel", {"task_id": task_id})
    held.release.set()
    ibbot.ended(ibbot.execute("something later"))
    assert ibbot.topics(task_id) == ["task.requested", "work.claimed", "task.cancelled"]

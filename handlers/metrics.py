"""What `/metrics` tells, beside the writer's own figures. No label holds anything of a user's."""

from prometheus_client import Counter, Gauge, Histogram

from domain.usage import Calls
from projections import work
from store.following import checkpoint_of
from store.log import Log
from store.storage import Storage

MODEL_CALLS = Counter("ibbot_model_calls", "Calls to the model, retries aside", ["purpose", "outcome"])
MODEL_TOKENS = Counter("ibbot_model_tokens", "Tokens that the model counted", ["purpose", "kind"])
MODEL_SECONDS = Histogram("ibbot_model_seconds", "Time for an answer", ["purpose"], buckets=(1, 3, 10, 30, 100, 300))
POSITION = Gauge("ibbot_log_position", "The last event in the log")
QUEUE_DEPTH = Gauge("ibbot_queue_depth", "Commands that wait for the writer")
FOLLOWER_LAG = Gauge("ibbot_follower_lag_events", "Events that a view has yet to take in", ["view"])
JOBS = Gauge("ibbot_jobs", "Work to do, on all nodes", ["kind"])


def count_answer(calls: Calls) -> None:
    for call in calls:
        MODEL_CALLS.labels(call.purpose, "answered").inc()
        MODEL_TOKENS.labels(call.purpose, "prompt").inc(max(0, call.prompt_tokens))
        MODEL_TOKENS.labels(call.purpose, "completion").inc(max(0, call.completion_tokens))
        MODEL_SECONDS.labels(call.purpose).observe(call.milliseconds / 1000)


async def take_readings(log: Log) -> None:
    QUEUE_DEPTH.set(log.waiting)
    await log.consult(_read_gauges)


def _read_gauges(storage: Storage) -> None:
    position = storage.db.head().position
    POSITION.set(position)
    for view in storage.views:
        if view.follows:
            FOLLOWER_LAG.labels(view.name).set(max(0, position - checkpoint_of(storage.db, view)))
    JOBS.clear()
    for kind, count in work.counts(storage.db).items():
        JOBS.labels(kind).set(count)

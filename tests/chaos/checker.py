"""What must be true after any faults."""

import re
import time
from collections import Counter

from domain.card_events import CardCreated
from domain.conversation import Said
from domain.passage import PassageWritten
from domain.preferences import PreferencesUpdated
from domain.task import TaskRequested
from projections import work
from tests.chaos.cluster import MARK, Cluster
from tests.support.prosody import Person

QUIET_SECONDS = 40
ENDINGS = ("completed", "failed", "cancelled")


def violations(cluster: Cluster, acknowledged: list[str]) -> tuple[list[str], Counter]:
    """What is wrong, and how often each kind of event happened."""
    node, found = cluster.nodes[0], []
    commands, passages, said, once, topics = Counter(), Counter(), Counter(), Counter(), Counter()
    with node.storage() as storage:
        if left := _work_left(storage):
            found.append(f"work never ended: {left}")
        for record in storage.scan(()):
            event, topic = record.event, record.event.topic()
            topics[topic if getattr(event, "outcome", "ok") == "ok" else f"{topic}: {event.outcome}"] += 1
            if isinstance(event, TaskRequested | CardCreated | Said | PreferencesUpdated):
                commands.update(set(MARK.findall(repr(event))))
            if isinstance(event, Said | PassageWritten):
                (said if isinstance(event, Said) else passages).update(set(MARK.findall(repr(event))))
            if topic.startswith(("task.", "run.")) and topic.endswith(ENDINGS):
                once[f"the end of {record.stream}"] += 1
            if topic in ("run.tool_finished", "run.effect_started"):
                once[f"{topic} {event.call_id} of {record.stream}"] += 1
    found += [f"{mark} is in the log {commands[mark]} times" for mark in acknowledged if commands[mark] != 1]
    found += [f"{mark} is in the book {passages[mark]} times" for mark in said if passages[mark] != 1]
    once.update(f"mail {message['Subject']}" for message in cluster.mailbox.messages)
    once.update(f"HTTP write {body}" for _, _, body, _ in cluster.site.requests)
    with Person(cluster.prosody, "dad") as dad:  # who was offline, and now gets every report
        time.sleep(1)
        once.update(f"report {re.search('t_[0-9a-f]{8}', message.text)[0]}" for message in dad.received)
        topics["reports received"] = len(dad.received)
    found += [f"{what} happened {count} times" for what, count in once.items() if count > 1]
    found += [
        done.stdout + done.stderr
        for words in (["verify"], ["rebuild", "--check"])
        if (done := node.command(*words)).returncode
    ]
    return found, topics


def _work_left(storage):
    """Waits for as long as the log keeps moving."""
    head, deadline = None, 0
    while (left := work.counts(storage.db)) and (storage.db.head() != head or time.monotonic() < deadline):
        if storage.db.head() != head:
            head, deadline = storage.db.head(), time.monotonic() + QUIET_SECONDS
        time.sleep(0.3)
    return left

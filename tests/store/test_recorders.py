"""The library's own recorder suites, on our subclasses."""

from uuid import uuid4

import pytest
from eventsourcing.tests import persistence


def suite(base, test, storage):
    """pytest cannot give parameters to a unittest class, so each of its tests is run by hand."""
    overrides = {"create_recorder": lambda _: storage.recorder, "new_originator_id": lambda _: str(uuid4())}
    getattr(type("Suite", (base,), overrides)(test), test)()


@pytest.mark.parametrize("test", ["test_insert_select", "test_concurrent_no_conflicts"])
def test_the_application_recorder_suite_passes(storage, test):
    suite(persistence.ApplicationRecorderTestCase, test, storage)
    assert storage.db.head().position == storage.recorder.max_notification_id() > 0


def test_two_writers_positions_never_interleave(storage):
    suite(persistence.NonInterleavingNotificationIDsBaseCase, "test", storage)
    assert storage.db.head().position == 2000

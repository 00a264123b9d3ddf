"""Long work rests for others, never while it holds a lock, and ends when it is abandoned."""

import time

import pytest
import sqlalchemy as sa

from leafset_platform import pacing
from leafset_platform.db.database import Database
from leafset_platform.db.engines import sqlite_engine
from leafset_platform.pacing import Abandoned, Pace, Traffic
from leafset_platform.workers.child import Child


def test_long_work_rests_only_for_others_and_shares_one_budget(monkeypatch):
    monkeypatch.setattr(pacing.time, "monotonic", lambda: now)
    now = 0
    traffic = Traffic()
    traffic.note_call("ann")
    assert traffic.rest_after(0.1, "ann") == traffic.rest_after(0.1, None) == 0
    first = traffic.rest_after(0.1, "bob")
    assert 0 < first < traffic.rest_after(0.1, "cem")
    now = 60
    assert (traffic.rest_after(0.1, "bob"), traffic.quiet_seconds()) == (0, 60)
    traffic.note_plant()
    assert traffic.rest_after(0.1, None) > 0


def test_a_transaction_is_finished_before_the_work_stops(tmp_path):
    database, pace = Database(sqlite_engine(tmp_path / "db")), Pace()
    with pace.applied():
        with database.transaction():
            pace.stop()
            assert database.read(sa.select(1)) == [(1,)]
        with pytest.raises(Abandoned):
            database.read(sa.select(1))


def test_an_abandoned_child_is_not_waited_for():
    pace = Pace()
    pace.stop()
    with pace.applied(), pytest.raises(Abandoned):
        Child(600).call(time.sleep, 600)

import time

from leafset_platform.ids import new_id


def test_ids_keep_their_order_while_the_clock_stands_still(monkeypatch):
    moment = time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: moment)
    ids = [new_id() for _ in range(20)]
    assert ids == sorted(ids)

"""An image that is slow to decode holds up no other client's leaf."""

import io
from types import SimpleNamespace

import pytest
from PIL import Image

from leafset_ingestion import worker as ingestion
from leafset_platform.pacing import Traffic
from leafset_platform.queue.names import queue_of
from leafset_platform.workers.worker import Worker
from tests.support.api import leaf
from tests.support.plants import accept, leaf_rows


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_a_slow_image_leaves_the_interactive_lane_only_while_that_is_shared(
    deployment, monkeypatch
):
    slots, in_process = {}, SimpleNamespace(call=lambda run, *given: run(*given), prepare=None)
    in_process.prepare = in_process.call
    monkeypatch.setattr(
        Worker, "add_slot", lambda _, queue, task, **__: slots.update({queue: task})
    )
    monkeypatch.setattr(ingestion, "Child", lambda *_, **__: in_process)
    monkeypatch.setattr(ingestion, "traffic", Traffic())
    ingestion.create_worker(deployment)
    Image.new("1", (6000, 5000)).save(large := io.BytesIO(), "PNG")

    def ingested(image, client):
        plant = accept(deployment, image, client=client)
        slots[queue_of("ingestion", "interactive")](leaf_rows(deployment, plant)[0].chunk)
        [row] = leaf_rows(deployment, plant)
        assert row.chunk
        return row.stage, row.lane

    assert ingested(large.getvalue(), "ann") == ("features", "interactive")
    assert ingested(leaf(), "bob") == ("features", "interactive")
    assert ingested(large.getvalue(), "ann") == ("ingestion", "bulk")

"""Changes to a batch under strain: many at once, and on a full disk."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
import sqlalchemy as sa

from leafset.model.file import model_to_bytes
from tests.support.api import IDENTIFICATIONS, finished, images, leaf, listed
from tests.support.batches import results, submit_batch
from tests.support.disks import small_disk
from tests.support.models import paper_model
from tests.support.processes import eventually
from tests.support.receiver import run_receiver
from tests.support.service import run_embedded

MARKS = {"base": [0.5, 0.9], "apex": [0.5, 0.1], "edge": [0.8, 0.5]}
DEADLOCKS = sa.text("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.thorough) for n in (1, 2))]
)
def test_mixed_calls_from_many_threads_meet_no_deadlock(fragile, seed):
    fragile.start()
    api, random, database = fragile.new_client(), Random(seed), fragile.deployment.database
    # Half of the files fail at once, so that every retry has work to do.
    entries = {f"{n}.jpg": leaf(n % 4) if n % 2 else b"text" for n in range(60)}
    manifest = "path,plant_id\n" + "".join(f"{name},{n // 3}\n" for n, name in enumerate(entries))
    before = database.read(DEADLOCKS)
    with run_receiver() as receiver:
        url = submit_batch(api, entries, manifest, callback_url=receiver.url)
        eventually(lambda: api.get(url).json()["total"])
        plants = api.get(IDENTIFICATIONS).json()["items"]

        def call(kind, plant):
            its_url, now = f"{IDENTIFICATIONS}/{plant['id']}", {"wait": 0}
            if kind in ("cancel", "retry"):
                return api.post(f"{url}/{kind}")
            if kind == "delete":
                return api.delete(its_url)
            if kind == "add":
                return api.post(f"{its_url}/leaves", params=now, files=images(leaf()))
            its_leaf = f"{its_url}/leaves/{plant['leaves'][1]['id']}"
            return api.patch(its_leaf, params=now, json={"marks": MARKS})

        kinds = ["cancel", "retry", "add", "mark"] * 27 + ["delete"] * 12
        random.shuffle(kinds)
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(call, kinds, random.choices(plants, k=len(kinds))))
        api.post(f"{url}/retry").raise_for_status()
        finished(api, url)

    statuses = Counter(answer.status_code for answer in answers)
    assert (len(answers), max(statuses) < 500) == (120, True), statuses
    assert not [each for each in fragile.log_entries() if re.search("(?i)deadlock", str(each))]
    assert database.read(DEADLOCKS) == before
    eventually(lambda: not listed(api, status="queued") + listed(api, status="running"))
    assert len(results(api, url)) == api.get(url).json()["total"] == len(listed(api))


@pytest.mark.thorough
def test_a_plant_of_a_batch_is_deleted_on_a_full_disk():
    files = {f"{n}.jpg": Random(n).randbytes(1_000_000) for n in range(21)}
    model = model_to_bytes(paper_model())
    with (
        small_disk(60) as disk,
        run_embedded(data_dir=disk.path / "data", model=model, sweep_seconds=0.3) as service,
    ):
        api, blobs = service.connect(), disk.path / "data" / "blobs"
        finished(api, url := submit_batch(api, files))
        plants = {line["paths"][0]: line["id"] for line in results(api, url)}

        def stored():
            return [path.read_bytes() for path in blobs.rglob("*") if path.is_file()]

        size = sum(map(len, stored()))
        for name, free in (("3.jpg", 13_000_000), ("12.jpg", 0)):
            disk.fill(leave=free)
            # The program that filled the disk also takes what the service gives up meanwhile.
            assert api.get(url).status_code == 200
            disk.fill(leave=free)
            assert api.delete(f"{IDENTIFICATIONS}/{plants.pop(name)}").status_code == 204
            trace = files.pop(name)[500_000:500_032]
            eventually(lambda trace=trace: not any(trace in blob for blob in stored()), "the wipe")
            assert sum(map(len, stored())) <= size
        for name, plant_id in plants.items():
            [kept] = api.get(f"{IDENTIFICATIONS}/{plant_id}").json()["leaves"]
            assert api.get(kept["image_url"]).content == files[name]
        assert api.delete(url).status_code == 204
        eventually(lambda: disk.free > 15_000_000, "the batch's room to come back")

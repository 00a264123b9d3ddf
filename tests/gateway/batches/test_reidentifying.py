"""A finished batch, identified again with another model or checklist."""

import hashlib

import pytest

from leafset.features.leaf import LeafFeatures
from leafset.model.file import load_model, model_to_bytes
from leafset_aggregation.fusion import fuse_plant
from leafset_platform.batches.changes import cancel_batch
from leafset_platform.batches.reidentifying import reidentify_batch
from leafset_platform.db.tables import leaves, now, plants
from leafset_platform.errors import Conflict, TooManyRequests
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.plants.records import load_plants
from tests.support.api import IDENTIFICATIONS, assert_problem, finished, identify, leaf, url_of
from tests.support.batches import (
    batch_row,
    counts,
    results,
    set_batch,
    store_batch,
    submit_batch,
    unpack,
)
from tests.support.gates import Gate
from tests.support.models import paper_model, starter_variant
from tests.support.plants import configure, leaf_rows
from tests.support.service import run_embedded

MANIFEST = "path,plant_id,species\na.jpg,1,Salix picta\nb.jpg,2,\ncut.jpg,2,\ngone.jpg,3,\n"
ENTRIES = {"a.jpg": leaf(0, "lanceolate"), "b.jpg": leaf(0, "lobed"), "cut.jpg": leaf()[:2000]}


def plants_of(api):
    return api.get(IDENTIFICATIONS, params={"order": "oldest"}).json()["items"]


def again(api, url, **choice):
    response = api.post(f"{url}/reidentify", json=choice)
    assert response.status_code == 202, response.text
    return finished(api, url)


def without_ids(lines):
    return [{**line, "id": None, "determination": None} for line in lines]


def test_it_gives_a_new_batchs_results_from_stored_features_and_keeps_determinations(
    api, service, garden_model
):
    database = service.deployment.database
    garden, _ = service.deployment.models.add(garden_model.read_bytes())
    api.put("/v1/checklists/here", json=["Olea europaea", "Salix picta", "Quercus picta"])
    url = submit_batch(api, ENTRIES, MANIFEST, checklist="here")
    assert finished(api, url)["checklist_missing"] == ["Salix picta", "Quercus picta"]
    first = plants_of(api)[0]
    answer = api.put(f"{url_of(first)}/determination", json={"label_is_right": True}).json()
    # With no way to its image, the leaf can only go on from its stored features.
    its_leaf = leaves.c.plant_id == first["id"]
    [stored] = database.read(leaves.select().where(its_leaf))
    database.write(leaves.update().where(its_leaf).values(entry=None))

    batch = again(api, url, model=garden)
    assert (batch["model"], counts(batch)) == (garden, ("done", 3, 2, 1))
    assert (batch["checklist_missing"], batch["review"]["determined"]) == (["Olea europaea"], 1)
    first = plants_of(api)[0]
    assert (first["model"], first["name_check"]["status"]) == (garden, "in_set")
    assert first["determination"] == answer["determination"]
    assert api.post(f"{url}/reidentify", json={"model": garden}).status_code == 200
    assert plants_of(api)[0] == first
    database.write(leaves.update().where(its_leaf).values(entry=stored.entry))

    assert again(api, url, model=garden, checklist=None)["checklist"] is None
    fresh = submit_batch(api, ENTRIES, MANIFEST, model=garden)
    finished(api, fresh)
    assert without_ids(results(api, url)) == without_ids(results(api, fresh))
    assert_problem(api.post(f"{url}/reidentify", json={"model": "absent"}), 422, "model_not_found")
    assert_problem(service.new_client().post(f"{url}/reidentify"), 404, "batch_not_found")


def test_another_extractor_reads_the_images_again(embedded):
    api = embedded.new_client()
    paper, _ = embedded.deployment.models.add(model_to_bytes(paper_model()))
    url = submit_batch(api, {"a.jpg": leaf()})
    finished(api, url)
    assert counts(again(api, url, model=paper)) == ("done", 1, 1, 0)
    assert plants_of(api)[0]["result"] == identify(api, leaf(), model=paper)["result"]


def test_features_of_the_first_release_are_not_reused_as_they_may_be_of_one_part(embedded):
    api, database = embedded.new_client(), embedded.deployment.database
    plant = identify(api, leaf())
    key = hashlib.sha256(repr((load_model().spec.key, "auto", None)).encode()).hexdigest()[:24]
    [stored] = database.read(leaves.select().where(leaves.c.plant_id == plant["id"]))
    other = LeafFeatures(LeafFeatures.from_bytes(stored.features).vector[::-1], "plain")
    earlier = {"features_key": key, "features": other.to_bytes()}
    database.write(leaves.update().where(leaves.c.id == stored.id).values(earlier))
    assert identify(api, leaf())["result"] == plant["result"]


def test_it_starts_whole_or_not_at_all_and_only_once(deployment):
    database = deployment.database
    batch = store_batch(deployment, {"a.jpg": b"a", "b.jpg": b"b"})
    later, _ = deployment.models.add(starter_variant("later"))

    def start(model_id=later):
        return reidentify_batch(deployment, batch.client_id, batch.id, model_id, None, "test")

    unpack(deployment, batch)
    with pytest.raises(Conflict, match="once it is unpacked"):
        start()
    broken = {"code": "not_an_image", "message": "it is no image"}
    database.write(leaves.update().values({**SETTLED, "error": broken}))
    judged, unjudged = (row.plant_id for row in leaf_rows(deployment))
    [being_fused] = load_plants(database, [unjudged])
    database.write(plants.update().values(status="failed"))
    database.write(plants.update().where(plants.c.id == judged).values(determined_at=now()))
    set_batch(deployment, batch, status="done")

    before = database.read(plants.select().order_by(plants.c.id))
    configure(deployment, max_client_backlog=0)
    with pytest.raises(TooManyRequests):
        start()
    assert database.read(plants.select().order_by(plants.c.id)) == before
    configure(deployment, max_client_backlog=1)
    assert (start(), start()) == (True, False)
    assert [(row.model_id, row.stage, row.lane) for row in leaf_rows(deployment)] == [
        (later, None, "bulk"),
        (later, "ingestion", "bulk"),
    ]
    fuse_plant(deployment, being_fused)
    [plant] = load_plants(database, [unjudged])
    assert (plant.revision, plant.finished) == (2, False)

    with pytest.raises(Conflict):
        start(batch.model_id)
    cancel_batch(deployment, batch.client_id, batch.id)
    assert start(batch.model_id)
    assert batch_row(deployment, batch.id).model_id == batch.model_id


@pytest.mark.thorough
def test_it_survives_a_kill_and_a_cancellation():
    entries = {f"{number:02}.jpg": leaf(number) for number in range(12)}
    with run_embedded(gated=True, sweep_seconds=0.5) as service:
        api, models = service.connect(), service.deployment.models
        url = submit_batch(api, entries)
        first = finished(api, url)["model"]
        api.put(f"{url_of(plants_of(api)[-1])}/determination", json={"species": None})
        before = results(api, url)
        later, _ = models.add(starter_variant("later"))

        with Gate(service, "inference", "08.jpg") as gate:
            api.post(f"{url}/reidentify", json={"model": later})
            gate.wait_for()
            service.kill()
        service.start()
        assert api.post(f"{url}/reidentify", json={"model": later}).status_code == 200
        assert counts(finished(api, url)) == ("done", 12, 12, 0)
        assert results(api, url) == [line | {"model": later} for line in before]

        with Gate(service, "features") as gate:
            api.post(f"{url}/reidentify", json={"model": first})
            gate.wait_for()
            assert api.post(f"{url}/cancel").json()["cancelled"] == 12
        # This concludes the determined plant, with no evidence.
        api.patch(url_of(plants_of(api)[-1]), json={"observer": "Ana"})
        api.post(f"{url}/retry")
        assert counts(finished(api, url)) == ("done", 12, 12, 0)
        assert results(api, url) == [*before[:-1], before[-1] | {"observer": "Ana"}]

"""What trained models show and keep of the people whose plants they learned."""

import io
import subprocess
import zipfile
from dataclasses import replace

import pytest

from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.model.sources import Source
from leafset.workflows.pictures import picture_of
from leafset_platform.db.tables import batches
from leafset_platform.db.tables.training_tables import trainings
from leafset_platform.ids import new_id
from leafset_platform.trainings.records import Order
from leafset_platform.trainings.selection import check_order
from leafset_training.tracing import trace_pictures
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    images,
    listed,
    post,
    url_of,
)
from tests.support.batches import batch_row, submit_batch
from tests.support.herbarium import Herbarium
from tests.support.pictures import geotagged, gps_of
from tests.support.processes import eventually
from tests.support.trained import BASE, add_trained, base_model, determine, drawn_plant, teach

MAPLE = "Acer pictum"


@pytest.fixture
def herbarium(service):
    return Herbarium(service)


def pictures(api, model_id):
    """The maple's, as (credit, licence) by URL. Each that is listed can be fetched."""
    [maple] = (x for x in api.get(f"/v1/models/{model_id}").json()["species"] if x["name"] == MAPLE)
    assert all(api.get(url).status_code == 200 for url in maple["pictures"])
    credits = ((each["credit"], each["licence"]) for each in maple["picture_credits"])
    return dict(zip(maple["pictures"], credits, strict=True))


def credited(api, model_id):
    return sorted(pictures(api, model_id).values())


def test_a_photo_is_shown_while_its_plant_exists_and_publicly_under_a_licence(service, herbarium):
    api, public = herbarium.api, service.new_client("identify", herbarium.name)
    [ann] = teach(api, MAPLE, "palmate", [0], observer="Ann", licence="cc by 4.0")
    [bob] = teach(api, MAPLE, "palmate", [1], observer="Bob")
    teach(api, MAPLE, "palmate", [2], observer="Cy", licence="All rights reserved")
    herbarium.train()
    trained, original = herbarium.base, herbarium.product.model_file
    assert api.get(f"/v1/models/{trained}/file").content == original
    # As if it had been downloaded, extended elsewhere and uploaded again.
    copy = model_to_bytes(replace(herbarium.model, description="copy"))
    uploaded = api.post("/v1/models", files={"file": copy}).json()["id"]

    for model_id in (trained, uploaded):
        assert credited(api, model_id) == [("Ann", "CC BY 4.0"), ("Bob", "")]
        assert credited(public, model_id) == [("Ann", "CC BY 4.0")]
    anns, bobs = pictures(api, trained)
    assert public.get(anns).headers["Cache-Control"] == "no-store"
    assert_problem(public.get(bobs), 404, "picture_not_found")
    assert "Cy" not in public.get(f"/v1/models/{trained}").text

    api.patch(url_of(bob), json={"licence": "CC0"}).raise_for_status()
    api.delete(url_of(ann)).raise_for_status()
    assert pictures(public, trained) == {bobs: ("Bob", "CC0")}
    assert credited(api, uploaded) == [("Bob", "CC0")]
    assert_problem(api.get(anns), 404, "picture_not_found")
    downloaded = model_from_bytes(api.get(f"/v1/models/{trained}/file").content)
    assert downloaded.pictures[MAPLE] == herbarium.model.pictures[MAPLE][1:]


def test_an_upgrade_finds_whose_photos_a_stored_model_shows(service, herbarium):
    api, public = herbarium.api, service.new_client("identify", herbarium.name)
    photos = [drawn_plant("lobed", plant) for plant in (31, 32, 33)]
    gone, later, kept = (identify(api, x, model=BASE, observer=f"No. {len(x)}") for x in photos)
    base = base_model()
    first, *others = base.species
    own = {others[0].name: (b"the base's own",)}
    stored = replace(
        base,
        description=herbarium.name,
        species=(replace(first, name=MAPLE), *others),
        pictures={MAPLE: tuple(map(picture_of, photos)), **own},
    )
    model_id = add_trained(service.deployment, model_to_bytes(stored), "old", herbarium.name)
    order = Order(client_id=herbarium.id, base_id=herbarium.base, batch_id=None, holdout=0)
    row = {"id": new_id(), "request_id": "test", "name": "old", "due": 0, **vars(order)}
    learned = {plant["id"]: [MAPLE, True] for plant in (gone, later, kept)}
    ended = {"status": "done", "model_id": model_id, "learned": learned, "untraced": True}
    service.deployment.database.write(trainings.insert().values(row | ended))
    api.delete(url_of(gone))
    assert credited(api, model_id) == []

    trace_pictures(service.deployment)
    assert (len(credited(api, model_id)), credited(public, model_id)) == (2, [])
    assert public.get(f"/v1/models/{model_id}/species/1/pictures/0").content == b"the base's own"
    api.delete(url_of(later))
    assert credited(api, model_id) == [(kept["observer"], "")]


def test_erasing_names_the_models_and_the_next_training_drops_the_person(service, herbarium):
    api, person = herbarium.api, "Zoë K./Ünal"
    url = f"/v1/observers/{person}"
    entries = {f"{at}.jpg": drawn_plant("palmate", at) for at in range(3)}
    rows = [f"{at}.jpg,{MAPLE},CC BY,{who}" for at, who in enumerate([person, person, "Bob"])]
    manifest = "\n".join(["path,species,licence,observer", *rows]).encode()
    batch = finished(api, submit_batch(api, entries, manifest, model=BASE))
    herbarium.train(batch["id"])
    first = herbarium.base
    [lime] = teach(api, "Tilia picta", "round", [0], observer="Zoë K.")
    assert herbarium.train() == {MAPLE: 3, "Tilia picta": 1}
    second = herbarium.base
    assert Source(person, "CC BY", 2) in herbarium.model.sources
    api.delete(f"{IDENTIFICATIONS}/{listed(api, observer=person)[0]}")

    assert service.new_client().delete(url).json()["deleted"] == 0
    assert_problem(
        service.new_client("identify", herbarium.name).delete(url), 403, "role_forbidden"
    )
    for query, deleted in (({"dry_run": True}, 1), ({}, 1), ({}, 0)):
        erasure = api.delete(url, params=query).json()
        assert erasure["deleted"] == deleted
        assert {model["id"] for model in erasure["models"]} == {first, second}
    assert len(listed(api)) == 2
    assert person not in api.get(f"/v1/models/{first}").text
    assert person.encode() not in api.get(f"/v1/models/{second}/file").content
    assert not any("Ünal" in str(entry) for entry in service.log_entries())

    # Nothing is left to learn, and the training goes ahead all the same.
    api.delete(url_of(lime))
    order = Order(client_id=herbarium.id, base_id=second, batch_id=None, holdout=0)
    check_order(service.deployment, order)
    assert herbarium.train() == {MAPLE: 1, "Tilia picta": 1}
    assert [herbarium.knows(image) for image in entries.values()] == [False, False, True]
    assert person.encode() not in herbarium.product.model_file
    assert credited(api, herbarium.base) == [("Bob", "CC BY")]
    assert {model["id"] for model in api.delete(url).json()["models"]} == {first, second}


def test_erasing_clears_the_person_from_batches_and_from_the_data_folder(service, api):
    person = f"Person {new_id()}"
    entries = {f"{at}.jpg": drawn_plant("ovate", at) for at in range(2)}
    manifest = f"path,observer\n0.jpg,Bob\nmissing.jpg,{person}\n1.jpg,Bob".encode()
    named = finished(api, submit_batch(api, entries, manifest))
    mixed = finished(
        api, submit_batch(api, entries, b"path,observer\n0.jpg,Bob\n1.jpg,", observer=person)
    )
    theirs = finished(api, submit_batch(api, entries, observer=person))
    deployment, url = service.deployment, f"/v1/observers/{person}"

    def set_named(**values):
        deployment.database.write(
            batches.update().where(batches.c.id == named["id"]).values(values)
        )

    set_named(sealed=False, lease="held", due=2**40)
    assert_problem(api.delete(url), 409, "batch_not_finished", named["id"])
    set_named(sealed=True, lease=None)
    assert api.delete(url).json() == {"deleted": 4, "models": [], "unread_batches": []}
    assert_problem(api.get(f"/v1/batches/{theirs['id']}"), 404, "batch_not_found")
    assert batch_row(deployment, mixed["id"]).observation == {}
    assert len(listed(api)) == 3
    eventually(lambda: f"batches/{named['id']}.manifest" not in deployment.blobs.names("batches"))
    if deployment.reserve:
        grep = ["grep", "-rqiF", person, service.folder]
        eventually(lambda: subprocess.run(grep).returncode == 1, "the name to leave the folder")


def test_a_licence_comes_from_the_form_or_the_manifest_and_can_be_changed(api):
    photo = drawn_plant("ovate", 0)
    assert_problem(post(api, photo, licence="mine"), 422, "invalid_licence", "CC BY 4.0")
    plant = identify(api, photo, licence="https://creativecommons.org/licenses/by-nc/4.0/")
    assert plant["licence"] == "CC BY-NC 4.0"
    assert api.patch(url_of(plant), json={"date": "2024"}).json()["licence"] == "CC BY-NC 4.0"
    assert api.patch(url_of(plant), json={"licence": None}).json()["licence"] is None
    more = {"files": images(drawn_plant("ovate", 1)), "data": {"licence": "cc0"}}
    assert api.post(f"{url_of(plant)}/leaves", **more).json()["licence"] == "CC0"

    rows = ["stated,cc-by", "bare,", "odd,ask me", "mixed,CC0", "mixed,All rights reserved"]
    entries = {f"{at}.jpg": drawn_plant("ovate", at) for at in range(len(rows))}
    manifest = "\n".join(["path,plant_id,License", *map(",".join, zip(entries, rows, strict=True))])
    batch = finished(api, submit_batch(api, entries, manifest.encode(), licence="CC0"))
    found = api.get(IDENTIFICATIONS, params={"batch_id": batch["id"]}).json()["items"]
    licences = {plant["external_id"]: plant["licence"] for plant in found}
    assert licences == {"stated": "CC BY", "bare": "CC0", "odd": None, "mixed": None}


def test_the_training_set_has_each_photos_licence_and_no_gps(api):
    photo = geotagged(drawn_plant("ovate", 0))
    determine(api, identify(api, photo, licence="CC0"), MAPLE)
    with zipfile.ZipFile(io.BytesIO(api.get("/v1/training-set").content)) as archive:
        image, manifest = map(archive.read, archive.namelist())
    assert (bool(gps_of(photo)), gps_of(image), len(image)) == (True, {}, len(photo))
    assert b"CC0" in manifest.splitlines()[1].split(b",")

"""A small model to extend, plants to teach it, and the calls that tests of trainings make."""

import csv
import time
from functools import cache

from leafset.features.extractor import shared_extractor
from leafset.features.spec import spec_for
from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.training.fit import TrainingLeaves, fit_model
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.models.lifecycle import LOCK
from tests.support.api import identify, url_of
from tests.support.audits import audit_all, name_blind

TRAININGS = "/v1/trainings"
NEW_SPECIES = "Passiflora coriacea"
REAL_FIT_SECONDS = 1800
BASE = "three-shapes"
"""The name of a model of ovate, lanceolate and cordate leaves that is quick to extend."""


def add_trained(deployment, data, name, client):
    """Stores a model file as that client's own, with no training, and gives its id."""
    model, client_id = model_from_bytes(data), ensure_client(deployment.database, client)
    with deployment.database.transaction(exclusive=LOCK) as connection:
        deployment.models.add_trained(connection, model, data, name, client_id)
    return model.id


@cache
def base_model():
    """By the default recipe, whose fit keeps its base's settings and so costs the least."""
    drawn = [(shape, plant) for shape in SHAPES[:3] for plant in range(40, 45)]
    leaves = TrainingLeaves(
        [features_of(drawn_plant(*each)) for each in drawn],
        [shape for shape, _ in drawn],
        [f"{shape}-{plant}" for shape, plant in drawn],
    )
    return fit_model(leaves, spec_for("default"), {}).model


def features_of(image):
    return shared_extractor(spec_for("default"), 1).extract(decode_image(image))


def upload_base(service):
    return service.deployment.models.add(model_to_bytes(base_model()), BASE, rename=True)[0]


@cache
def drawn_plant(shape, plant):
    """JPEG bytes. The base has seen none of the plants below 40."""
    return draw_leaf(shape, plant=plant, size=(240, 320)).encode()


def determine(api, plant, species):
    api.put(f"{url_of(plant)}/determination", json={"species": species}).raise_for_status()
    return plant


def teach(api, species, shape, plants, model=BASE, **fields):
    """Identifies and determines drawn plants, and gives their records."""
    sent = (identify(api, drawn_plant(shape, plant), model=model, **fields) for plant in plants)
    return [determine(api, plant, species) for plant in sent]


def start_training(api, **choices):
    """The new training's URL."""
    response = api.post(TRAININGS, json={"confirmed_names": "all", **choices})
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def first_species(plant):
    return plant["result"]["confidence_set"][0]["species"]


def real_plants(manifest, species):
    """The images of each of a species' plants, in a data set's manifest."""
    plants = {}
    with manifest.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["species"] == species:
                image = (manifest.parent / row["path"]).read_bytes()
                plants.setdefault(row["plant_id"], []).append(image)
    return list(plants.values())


def determine_passion_flowers(api, datasets):
    for images in real_plants(datasets / "passiflora" / "train.csv", NEW_SPECIES):
        determine(api, identify(api, *images[:3]), NEW_SPECIES)


def wait_for_training(api, url):
    """With more patience than `finished`, as a fit has the lowest priority on a busy machine."""
    deadline = time.monotonic() + REAL_FIT_SECONDS
    while (training := api.get(url).json())["status"] in ("queued", "running"):
        assert time.monotonic() < deadline, training
        time.sleep(0.5)
    return training


def audit(api, plants, model=BASE):
    """Drawn plants of two of the base's species, which are then named in the blind audit."""
    audit_all(api)
    for plant in plants:
        shape = SHAPES[plant % 2]
        drawn = identify(api, drawn_plant(shape, plant), model=model)
        name_blind(api, drawn, shape).raise_for_status()

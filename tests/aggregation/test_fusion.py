import numpy as np
import pytest

from leafset.model.file import load_model
from leafset.scoring.evidence import Evidence
from leafset_aggregation.fusion import fuse_plant, fuse_plants
from leafset_platform.db.tables import plants
from leafset_platform.plants.lifecycle import SETTLED, add_leaves, delete_plants
from leafset_platform.plants.records import load_plants
from tests.support.plants import accept, new_leaves, set_leaves, set_plant

SPECIES = [species.name for species in load_model().species]


def settled_plant(deployment):
    """Its one leaf is all but certain of the first species."""
    plant = accept(deployment, b"a")
    log_probabilities = np.full(len(SPECIES), -60, np.float32)
    log_probabilities[0] = 0
    evidence = Evidence(log_probabilities, "a", novelty=-10)
    set_leaves(deployment, plant, **SETTLED, evidence=evidence.to_bytes())
    return reload(deployment, plant)


def reload(deployment, plant):
    return load_plants(deployment.database, [plant.id])[0]


def test_a_result_for_an_older_revision_is_not_written(deployment):
    plant = settled_plant(deployment)
    add_leaves(deployment, plant.client_id, plant.id, new_leaves(b"b"), "test")
    fuse_plant(deployment, plant)
    fuse_plants(deployment, plant.id)
    plant = reload(deployment, plant)
    assert (plant.revision, plant.status, plant.result) == (2, "running", None)


def test_a_deleted_plant_gets_no_result(deployment):
    plant = settled_plant(deployment)
    with deployment.database.transaction() as connection:
        delete_plants(connection, plants.c.id == plant.id)
    fuse_plant(deployment, plant)
    assert deployment.database.read(plants.select())[0].result is None


def test_a_repeated_message_finishes_a_plant_once(deployment):
    plant = settled_plant(deployment)
    fuse_plant(deployment, plant)
    finished = reload(deployment, plant)
    fuse_plant(deployment, plant)
    assert finished.status == "done"
    assert reload(deployment, plant) == finished


@pytest.mark.parametrize(
    ("label", "status", "needs_review"),
    [(SPECIES[0].upper(), "in_set", False), (SPECIES[1], "outside_set", True)],
    ids=["agrees", "disagrees"],
)
def test_a_label_is_checked_against_the_set(deployment, label, status, needs_review):
    plant = settled_plant(deployment)
    set_plant(deployment, plant, label=label, passthrough={"locality": "Sète"})
    fuse_plants(deployment, plant.id)
    plant = reload(deployment, plant)
    outcome = plant.outcome()
    assert (outcome.name_check.status, plant.needs_review) == (status, needs_review)
    assert outcome.columns == {"locality": "Sète"}

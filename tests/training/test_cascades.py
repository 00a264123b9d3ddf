"""A cascade in the service, where one worker decides which leaves need the second encoder."""

from dataclasses import replace

import pytest

import leafset
from leafset.features.leaf import LeafFeatures
from leafset.model.file import model_from_bytes, model_to_bytes, with_id
from leafset.workflows.progress import quietly
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import leaves
from leafset_platform.trainings.records import Order
from leafset_training.job import run_job
from tests.support.api import identify
from tests.support.simulation import with_scorer
from tests.support.trained import determine, drawn_plant


@pytest.fixture(scope="module")
def cascade(garden):
    return leafset.train(garden, encoder="cascade", pictures=False).model


def sure_from(model, probability):
    look = replace(model.scorer.second_look, sure_from=probability)
    return with_id(with_scorer(model, second_look=look))


def was_seen_twice(service, plant):
    (row,) = service.deployment.database.read(
        leaves.select().where(leaves.c.plant_id == plant["id"])
    )
    return bool(len(LeafFeatures.from_bytes(row.features).second_vector))


def test_features_that_a_sure_model_left_are_completed_for_a_doubtful_one(service, cascade):
    api, image = service.new_client(), drawn_plant("round", 0)
    for model, twice in ((sure_from(cascade, 0.01), False), (sure_from(cascade, 1), True)):
        service.deployment.models.add(model_to_bytes(model))
        plant = identify(api, image, model=model.id)
        assert was_seen_twice(service, plant) == twice
        served = {x["species"]: x["probability"] for x in plant["result"]["confidence_set"]}
        local = leafset.identify(image, model=model).confidence_set
        assert served == pytest.approx({x.species: x.probability for x in local}, abs=1e-4)


def test_a_training_reads_again_what_the_second_encoder_has_not_seen(embedded, cascade):
    api, base = embedded.new_client("admin", "cascading"), sure_from(cascade, 0.01)
    embedded.deployment.models.add(model_to_bytes(base))
    for plant in range(3):
        determine(api, identify(api, drawn_plant("round", plant), model=base.id), "Tilia picta")
    client = ensure_client(embedded.deployment.database, "cascading")
    order = Order(
        client_id=client, base_id=base.id, batch_id=None, holdout=0, confirmed_names="all"
    )
    product = run_job(embedded.deployment, order, quietly)
    assert product.used.images_read_again == 3
    model = model_from_bytes(product.model_file)
    assert model.spec == cascade.spec
    assert leafset.identify(drawn_plant("round", 9), model=model).species[0] == "Tilia picta"

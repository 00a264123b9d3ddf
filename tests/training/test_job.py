"""What a training learns from a client's records. The job runs in the test's own process."""

import pytest

from leafset.imaging.drawing import draw_page
from leafset.model.file import model_to_bytes
from leafset.names.taxonomy import Taxon
from tests.support.api import IDENTIFICATIONS, finished, identify, images, url_of
from tests.support.batches import submit_batch
from tests.support.herbarium import Herbarium
from tests.support.models import paper_model
from tests.support.taxonomies import store_taxa
from tests.support.trained import (
    BASE,
    determine,
    drawn_plant,
    teach,
)


@pytest.fixture
def herbarium(embedded):
    return Herbarium(embedded)


def test_a_determination_beats_a_label_and_only_sure_names_of_this_client_count(
    embedded, herbarium
):
    teach(embedded.new_client(), "Aliena aliena", "round", range(2))
    api = herbarium.api
    labels = [*["Quercus picta L."] * 5, "Quercus cf. picta", "Quercus", "", "quercus PICTA"]
    entries = {f"{at}.jpg": drawn_plant("lobed", at) for at in range(len(labels))}
    rows = [f"{at}.jpg,{label},Fagaceae,CC BY 4.0,Garden" for at, label in enumerate(labels)]
    manifest = "\n".join(["path,species,family,licence,credit", *rows]).encode()
    batch = finished(api, submit_batch(api, entries, manifest, model=BASE))
    query = {"batch_id": batch["id"], "order": "oldest"}
    renamed, none, reopened, deleted, *_ = api.get(IDENTIFICATIONS, params=query).json()["items"]
    determine(api, renamed, "Acer pictum")
    determine(api, none, None)
    determine(api, reopened, "Quercus picta")
    api.post(f"{url_of(reopened)}/leaves", files=images(drawn_plant("lobed", 30)))
    api.delete(url_of(deleted))

    assert herbarium.train() == {"Acer pictum": 1}
    assert herbarium.train(batch["id"]) == {"Acer pictum": 1, "Quercus picta": 2}
    assert herbarium.warnings >= {"doubtful_names", "above_species"}
    assert "with one plant: Acer pictum" in str(herbarium.product.verdict)
    acer, quercus = (each for each in herbarium.model.species if " " in each.name)
    assert (acer.family, quercus.family, quercus.authorship) == ("Sapindaceae", "Fagaceae", "L.")
    [source] = herbarium.model.sources
    assert (source.credit, source.licence, source.images) == ("Garden", "CC BY 4.0", 3)
    assert herbarium.model.picture_credits["Quercus picta"][0].credit == "Garden"
    # The labels stay learned when a later training names no batch.
    assert herbarium.train() == {"Acer pictum": 1, "Quercus picta": 2}


def test_only_known_and_confirmed_names_become_species(embedded, herbarium):
    api = herbarium.api
    poppy = Taxon("Papaver rhoeas", common_name="Coquelicot")
    names = ("Coquelicot", "Papaver rheas", "Acer pictum", "acer pictum L.", "don't know", "Ortie")
    for at, name in enumerate((*names, "Carex", "Compositae")):
        teach(api, name, "palmate", [at])
    store_taxa(embedded.deployment, herbarium.id, [poppy])
    found = api.get("/v1/trainings/preview", params={"base": BASE}).json()["new_names"]
    assert [tuple(each.values()) for each in found] == [
        ("Acer pictum", 2, None),
        ("Ortie", 1, None),
        ("Papaver rheas", 1, "Papaver rhoeas"),
    ]
    confirmed = ("ACER PICTUM", "Carex", "Asteraceae")
    assert herbarium.train(confirmed_names=confirmed) == {"Acer pictum": 2, poppy.name: 1}
    assert len(herbarium.model.species) == 5
    assert "unconfirmed_names" in herbarium.warnings


def test_a_later_training_follows_corrections_and_withdrawals_but_not_deletions(herbarium):
    api = herbarium.api
    corrected, withdrawn, deleted, _ = teach(api, "Acer pictum", "palmate", range(4))
    [only] = teach(api, "Tilia picta", "round", [0])
    assert herbarium.train() == {"Acer pictum": 4, "Tilia picta": 1}
    determine(api, corrected, "Acer alterum")
    api.delete(f"{url_of(withdrawn)}/determination")
    api.delete(url_of(deleted))
    determine(api, only, None)

    assert herbarium.train() == {"Acer alterum": 1, "Acer pictum": 2}
    assert [herbarium.knows(drawn_plant("palmate", at)) for at in (1, 2)] == [False, True]
    assert herbarium.product.comparison.species_lost == ("Tilia picta",)
    assert len(herbarium.model.pictures["Acer pictum"]) == 1


def test_an_image_that_was_sent_twice_counts_once_under_its_latest_answer(herbarium):
    teach(herbarium.api, "Acer falsum", "palmate", [0])
    teach(herbarium.api, "Acer pictum", "palmate", [0, 1, 1])
    assert herbarium.train() == {"Acer pictum": 2}
    assert (herbarium.product.used.images, "conflicting_duplicates" in herbarium.warnings) == (
        2,
        True,
    )


def test_observations_tags_pages_and_the_taxonomy_reach_the_model(embedded, herbarium):
    api = herbarium.api
    maple = Taxon("Acer pictum", synonyms=("Acer mono",), family="Sapindaceae")
    store_taxa(embedded.deployment, herbarium.id, [maple])
    one_tree = {"latitude": 43.6, "longitude": 3.9, "observer": "the garden"}
    teach(api, "Acer mono", "palmate", range(2), **one_tree)
    teach(api, "Acer pictum", "palmate", [2], organs="fruit")
    page = identify(api, draw_page(["lobed", "round", "lobed"], plant=50).encode(), model=BASE)
    leaf_url = f"{url_of(page)}/leaves/{page['leaves'][0]['id']}"
    api.patch(leaf_url, json={"left_out": [1]}).raise_for_status()
    determine(api, page, "Quercus picta")

    assert herbarium.train() == {"Acer pictum": 2, "Quercus picta": 1}
    acer, quercus = (each for each in herbarium.model.species if " " in each.name)
    assert (acer.family, acer.leaves, quercus.leaves) == ("Sapindaceae", 3, 2)
    assert "fruit" in herbarium.model.organs.seen


def test_images_are_read_again_only_if_another_extractor_made_their_features(embedded, herbarium):
    paper, _ = embedded.deployment.models.add(model_to_bytes(paper_model()))
    teach(herbarium.api, "Acer pictum", "palmate", [0], model=paper)
    teach(herbarium.api, "Acer pictum", "palmate", [1, 2], model="starter")
    assert herbarium.train() == {"Acer pictum": 3}
    assert herbarium.product.used.images_read_again == 1
    assert herbarium.knows(drawn_plant("palmate", 0))

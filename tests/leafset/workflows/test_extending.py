"""Plans with several inputs, a base, a rank, licences and observations. No image is decoded."""

from dataclasses import replace

import pytest

from leafset.datasets.credits import may_be_shown
from leafset.datasets.reader import open_collection
from leafset.errors import DatasetError, ModelError
from leafset.model.file import load_model
from leafset.model.sources import Source, tallied
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.workflows.labels import describe_species, sources_of
from leafset.workflows.plan import TrainingOptions, plan_training
from tests.support.zips import zip_bytes


@pytest.fixture
def manifest(tmp_path):
    def write(header, rows, name="a"):
        (folder := tmp_path / name).mkdir()
        lines = [f"{number}.jpg;{row}" for number, row in enumerate(rows)]
        (folder / "manifest.csv").write_text("\n".join([f"path;{header}", *lines]), "utf-8")
        for number in range(len(rows)):
            (folder / f"{number}.jpg").write_text(f"{name} {number}")
        return folder

    return write


@pytest.fixture(scope="module")
def base(garden_model):
    names = ("Platanus x hispanica", "Sophora japonica", "Pinus nigra var. nigra", "Tilia")
    return replace(load_model(garden_model), species=tuple(map(Species, names)))


def plan(*paths, columns=None, **options):
    extending = "base" in options
    with open_collection(paths, columns=columns, labelled=True, extending=extending) as collection:
        return plan_training(collection, TrainingOptions(**options))


def test_equal_ids_and_paths_of_two_inputs_are_different(manifest):
    first = manifest("species;plant_id", ["Aa bb;1", "Cc dd;2"])
    second = manifest("species;plant_id", ["Aa bb;1", "Ee ff;2"], "b")
    planned = plan(first, second)
    assert len({each.plant for each in planned.training}) == 4
    assert len({each.leaf.path for each in planned.training}) == 4
    assert planned.notices == []


def test_an_input_that_cannot_be_used_is_named(manifest, tmp_path):
    good, bare = manifest("species", ["Aa bb", "Cc dd"]), manifest("note", ["x"], "bare")
    (lost := tmp_path / "lost.csv").write_text("path,species\ngone.jpg,Aa bb")
    for bad in (bare, lost, tmp_path / "nowhere", good / "0.jpg"):
        with pytest.raises(DatasetError, match=bad.name):
            plan(good, bad)


def test_lower_ranks_roll_up_and_hybrids_stay(manifest):
    labels = {
        "Pinus nigra": ("Pinus nigra subsp. laricio (Poir.) Maire", "Pinus nigra var. nigra"),
        "Fagus sylvatica": ("Fagus sylvatica f. purpurea", "Fagus sylvatica 'Pendula'"),
        "Salix × rubens": ("Salix × rubens 'Basfordiana'", "Salix ×rubens"),
        "Salix alba × fragilis": ("Salix alba × fragilis",),
        "Rosa 'Peace'": ("Rosa 'Peace'",),
    }
    rows = [f"{label};Corsican pine;7" for its in labels.values() for label in its]
    planned = plan(manifest("species;common_name;taxon_id", rows), rank="species")
    assert planned.species == set(labels)
    assert describe_species(planned.training)["Pinus nigra"] == Species("Pinus nigra")


def test_a_column_of_cultivars_is_read_only_if_chosen(manifest):
    data = manifest("species;Cultivar", ["Aa bb;'Red'", "Aa bb;", "Cc dd;"])
    assert [notice.code for notice in plan(data).notices] == ["cultivars_merged"]
    chosen = plan(data, columns={"cultivar": "Cultivar"})
    assert (chosen.species, chosen.notices) == ({"Aa bb 'Red'", "Aa bb", "Cc dd"}, [])


def test_labels_follow_the_base(manifest, base):
    labels = ["Platanus ×hispanica Mill.", "Platanus", "Tilia", "Tilia cordata", "Pinus nigra"]
    data = manifest("species", [*labels, "Styphnolobium japonicum"])
    synonyms = Synonyms({"Styphnolobium japonicum": "Sophora japonica"})
    planned = plan(data, base=base, synonyms=synonyms, rank="species")
    assert planned.species - planned.base_species == {"Tilia cordata"}
    assert planned.base_species <= planned.species
    assert planned.base_names == {"Pinus nigra var. nigra": "Pinus nigra"}


def test_one_species_is_enough_beside_a_base_even_in_a_zip(base, tmp_path):
    path = tmp_path / "new.zip"
    for wrapper in ("", "My leaves/"):
        path.write_bytes(zip_bytes({f"{wrapper}Ginkgo biloba/p{n}/a.jpg": str(n) for n in (1, 2)}))
        planned = plan(path, base=base)
        assert [each.plant for each in planned.training] == [
            f"Ginkgo biloba/Ginkgo biloba/p{n}" for n in (1, 2)
        ]
    with pytest.raises(ModelError, match="cannot be extended"):
        TrainingOptions(base=replace(base, sample=None))


def test_a_holdout_keeps_one_observers_tree_on_one_side(manifest):
    rows = [f"{name};{n};o{n % 2};43.5;3.5" for name in ("Aa bb", "Cc dd") for n in range(8)]
    data = manifest("species;plant_id;observer;lat;lon", rows)

    def shared(**options):
        planned = plan(data, holdout=0.5, **options)
        sides = (planned.training, planned.held_out)
        return set.intersection(*({(s.species, s.observation) for s in side} for side in sides))

    assert not shared()
    assert shared(trust_ids=True)


def test_credits_and_the_pictures_that_licences_allow(manifest):
    rows = [
        *("Aa bb;cc-by-nc;Ana;x;", "Aa bb;CC BY-NC;Ana;x;", "Aa bb;CC BY-ND 4.0;;bo;bark"),
        *("Cc dd;;Cy;x;", "Cc dd;ask me;Cy;x;"),
    ]
    licensed = manifest("species;license;photographer;observer;organ", rows)
    own = manifest("species;observer", ["Cc dd;me"], "own")
    training = plan(licensed, own, organ="leaf").training
    assert [may_be_shown(each.leaf) for each in training] == [True, True, False, False, False, True]
    assert set(tallied(sources_of(training))) == {
        *(Source("Ana", "CC BY-NC", 2), Source("bo", "CC BY-ND 4.0")),
        *(Source("Cy", ""), Source("Cy", "ask me")),
    }
    assert [each.organ for each in training] == ["leaf", "leaf", "bark", "leaf", "leaf", "leaf"]

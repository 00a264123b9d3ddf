import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.datasets.reader import read_archive
from leafset.names.parsing import Synonyms
from leafset.workflows.labels import describe_species
from leafset.workflows.plan import TrainingOptions, plan_training
from tests.support.zips import zip_bytes


def plan(rows, **options):
    """Each row is (species, plant id), then the file's content if it matters."""
    files = {f"{n}.jpg": row[2] if row[2:] else f"leaf {n}" for n, row in enumerate(rows)}
    lines = [f"{n}.jpg;{row[0]};{row[1]}" for n, row in enumerate(rows)]
    files["manifest.csv"] = "\n".join(["path;species;plant_id", *lines])
    return plan_training(read_archive(io.BytesIO(zip_bytes(files))), TrainingOptions(**options))


def codes(planned):
    return [notice.code for notice in planned.notices]


def test_spellings_and_synonyms_become_one_class_with_its_own_authors():
    labels = [
        "Ulmus minor Mill.",
        "ULMUS MINOR",
        *["Ulmus carpinifolia Gled."] * 2,
        "Olea europaea",
    ]
    synonyms = Synonyms({"Ulmus carpinifolia": "Ulmus minor"})
    planned = plan([(label, "") for label in labels], synonyms=synonyms)
    assert (planned.species, codes(planned)) == (
        {"Ulmus minor", "Olea europaea"},
        ["labels_merged"],
    )
    assert describe_species(planned.training)["Ulmus minor"].authorship == "Mill."


def test_a_genus_is_a_class_only_where_the_data_have_no_species_of_it():
    kept = {"Acer", "Populus tremula", "Salix alba 'Sericea'", "Salix alba", "Salix x rubens"}
    rows = [(label, "") for label in [*kept, "Populus", "Populus sp.", ""]]
    planned = plan(rows)
    assert planned.species == kept
    assert "skipped 2 images named only as Populus" in planned.notices[-1].message
    assert "unlabelled" in codes(planned)
    assert plan(rows, keep_genera=True).species == kept | {"Populus"}


def test_plants_numbered_within_each_species_stay_apart():
    planned = plan([("Aa bb", "1"), ("Cc dd", "1")])
    assert len({specimen.plant for specimen in planned.training}) == 2


def test_one_copy_of_a_duplicate_stays_and_none_if_its_labels_conflict():
    rows = [("Aa bb", "", "x"), ("Aa bb", "1", "x"), ("Aa bb", "2", "x"), ("Aa bb", "2")]
    planned = plan([*rows, ("Cc dd", "3"), ("Cc dd", "3", "y"), ("Aa bb", "4", "y")])
    kept = [(specimen.leaf.path, specimen.plant) for specimen in planned.training]
    assert kept == [("1.jpg", "Aa bb/1"), ("3.jpg", "Aa bb/1"), ("4.jpg", "Cc dd/3")]
    assert codes(planned) == ["conflicting_duplicates", "duplicates"]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.integers(0, 40))), st.integers(0, 9)
)
def test_no_plant_and_no_file_is_on_both_sides_of_a_holdout(leaves, seed):
    rows = [(f"sp {s}", f"{s}-{plant}", f"{s} {content}") for s, plant, content in leaves]
    planned = plan([*rows, ("sp 3", "a"), ("sp 3", "b"), ("sp 4", "c")], holdout=0.5, seed=seed)
    for trait in (lambda leaf: leaf.plant_id, lambda leaf: leaf.read()):
        trained = {trait(specimen.leaf) for specimen in planned.training}
        assert trained.isdisjoint(trait(specimen.leaf) for specimen in planned.held_out)
    assert {specimen.species for specimen in planned.held_out} <= planned.species


def test_a_holdout_takes_its_share_even_of_species_with_two_plants():
    rows = [(f"sp {species}", f"{species}-{plant}") for species in range(20) for plant in range(2)]
    assert len(plan(rows, holdout=0.2).held_out) == 8


def test_a_cap_keeps_as_many_plants_as_it_can():
    rows = [("Aa bb", "big")] * 20 + [("Aa bb", "2"), ("Aa bb", "3"), ("Cc dd", "4")]
    training = plan(rows, max_per_species=4).training
    assert Counter(s.leaf.plant_id for s in training) == {"big": 2, "2": 1, "3": 1, "4": 1}


def test_the_paper_recipe_is_estimated_to_take_less_time():
    rows = [("Aa bb", "1"), ("Cc dd", "2")]
    assert plan(rows, recipe="paper").estimated_seconds < plan(rows).estimated_seconds


def test_leaves_marked_in_one_photo_are_not_duplicates():
    left, right = "0.2,0.9,0.2,0.1,0.4,0.5", "0.7,0.9,0.7,0.1,0.9,0.5"
    rows = [f"a.jpg,Aa bb,{left}", f"a.jpg,Cc dd,{right}", f"a.jpg,Cc dd,{right}"]
    manifest = "\n".join(["path,species,base_x,base_y,apex_x,apex_y,edge_x,edge_y", *rows])
    collection = read_archive(io.BytesIO(zip_bytes({"a.jpg": "photo", "manifest.csv": manifest})))
    planned = plan_training(collection, TrainingOptions())
    assert [specimen.species for specimen in planned.training] == ["Aa bb", "Cc dd"]
    assert codes(planned) == ["duplicates"]


def test_doubtful_names_placeholders_and_higher_taxa_are_skipped_and_counted():
    sure = ["Acer opalus", "Acer opalus Mill. (1768)", "Olea europaea"]
    doubtful = ["Acer cf. opalus", "Acer opalus?", "Indet.", "unknown", "Olea europaea/Acer opalus"]
    higher = ["Plantae", "Magnoliopsida", "Lamiales", "Oleaceae", "Acer Miller"]
    planned = plan([(label, "") for label in sure + doubtful + higher])
    assert [specimen.leaf.species for specimen in planned.training] == sure
    messages = {notice.code: notice.message for notice in planned.notices}
    assert "skipped 5 images" in messages["doubtful_names"]
    assert "skipped 5 images" in messages["above_species"]


def test_a_doubt_in_a_column_of_its_own_counts_too():
    rows = ["a,Aa bb,", "b,Cc dd,s.l.", "c,Cc dd,cf."]
    manifest = "\n".join(["path,species,identificationQualifier", *rows])
    files = {"manifest.csv": manifest, "a": "a", "b": "b", "c": "c"}
    planned = plan_training(read_archive(io.BytesIO(zip_bytes(files))), TrainingOptions())
    assert [specimen.leaf.path for specimen in planned.training] == ["a", "b"]


def test_each_class_keeps_its_spelling_when_it_is_trained_again():
    names = {
        "Platanus x hispanica",
        "Salix × rubens",
        "Salix alba 'Sericea'",
        "Бук",
        "Isoëtes setacea",
    }
    assert plan([(name, "") for name in names]).species == names


POPPIES = [(name, "") for name in ("Papaver rhoeas", "Papaver dubium")] * 3


@pytest.mark.parametrize(
    "slip", ["Papaver rheas", "papaver rhoaes L.", "Papavar rhoeas", "Coquelicot", "Corn poppy"]
)
def test_a_name_that_looks_mistaken_is_learned_only_once_it_is_confirmed(slip):
    rows = [*POPPIES, (slip, 7), ("don't know", 8), ("not a plant", 9)]
    planned = plan(rows)
    assert planned.species == {"Papaver rhoeas", "Papaver dubium"}
    assert codes(planned) == ["doubtful_names", "unconfirmed_names"]
    for confirmed in ([slip], "all"):
        assert len(plan(rows, confirmed_names=confirmed).species) == 3


@pytest.mark.parametrize(
    "labels",
    [
        ("Populus tremula", "Populus tremuloides", "Carex flava", "Carex flacca"),
        ("Quercus macrocarpa", "Quercus microcarpa", "Carex sp. 1", "Carex sp. 2"),
        ("Acer opalus", "Acer rubrum", "Acer negundo", "Novagenus altus", "Morphotype 3"),
        ("Coquelicot", "Bleuet", "Papaver dubium"),
    ],
)
def test_real_species_that_are_spelt_alike_and_a_set_of_plain_words_are_learned(labels):
    assert plan([(label, n) for n, label in enumerate(labels)]).species == set(labels)


def test_a_common_name_that_other_rows_give_means_their_species():
    rows = ["Papaver rhoeas;Coquelicot", "Papaver dubium;", "coquelicot;"]
    files = {f"{n}.jpg": f"leaf {n}" for n in range(3)}
    lines = [f"{n}.jpg;{row}" for n, row in enumerate(rows)]
    files["manifest.csv"] = "\n".join(["path;species;common_name", *lines])
    planned = plan_training(read_archive(io.BytesIO(zip_bytes(files))), TrainingOptions())
    assert Counter(x.species for x in planned.training)["Papaver rhoeas"] == 2

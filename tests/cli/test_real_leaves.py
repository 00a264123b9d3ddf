"""The commands on real leaves, and on files as users send them."""

import csv
import json
from collections import Counter

import pytest

from tests.support.command import leafset

PLANTS = {"007": "Cercis siliquastrum", "7": "Acer monspessulanum", "=1+1": "Olea europaea"}


def first_species(line):
    return line["confidence_set"][0]["species"]


def subset(source, target, leaves_per_plant):
    with source.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["species"] in PLANTS.values()]
    seen = Counter()
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            seen[row["plant_id"]] += 1
            if seen[row["plant_id"]] <= leaves_per_plant:
                writer.writerow(row | {"path": source.parent / row["path"]})
    return target


def test_a_model_of_real_leaves_identifies_plants_that_it_never_saw(datasets, tmp_path):
    train = subset(datasets / "imageclef2011/train.csv", tmp_path / "train.csv", 2)
    test = subset(datasets / "imageclef2011/test.csv", tmp_path / "test.csv", 3)
    assert leafset("train", train, "-o", tmp_path / "model").code == 0
    finished = leafset(
        "evaluate", test, "--model", tmp_path / "model", "--confidence", "0.9", "--json"
    )
    scores = json.loads(finished.data)
    assert scores["n"] >= 20
    assert min(scores["top1"], scores["coverage"]) >= 0.85
    assert scores["mean_size"] < 1.5


def test_one_leaf_saved_fifteen_ways_gets_one_answer(inputs):
    finished = leafset("identify", inputs / "same-leaf", "--format", "jsonl")
    assert finished.code == 0
    assert [first_species(line) for line in finished.lines] == ["Cercis siliquastrum"] * 15


def test_files_without_a_leaf_are_refused_and_affect_no_other(inputs):
    good = inputs / "same-leaf/reference.png"
    finished = leafset("identify", inputs / "refuse", good, "--format", "jsonl")
    *refused, identified = finished.lines
    assert [line["error"]["code"] for line in refused] == [
        "no_leaf_found",
        "truncated_image",
        "empty_file",
        "not_an_image",
        "image_too_small",
    ]
    assert all(line["paths"][0] in line["error"]["message"] for line in refused)
    assert (finished.code, first_species(identified)) == (1, "Cercis siliquastrum")


@pytest.mark.parametrize("name", ["clean", "from-macos", "from-excel-windows"])
def test_a_collection_gives_its_three_plants(inputs, name):
    finished = leafset("identify", inputs / f"collection/{name}.zip", "--format", "jsonl")
    assert finished.code == 0
    assert {line["plant_id"]: first_species(line) for line in finished.lines} == PLANTS
    for line in finished.lines:
        assert (line["leaves_used"], *line["columns"].values()) == (2, "Forêt de la Gardiole")


def test_a_collections_problems_fail_alone(inputs):
    finished = leafset("identify", inputs / "collection/with-problems.zip", "--format", "csv")
    assert finished.code == 1
    assert [
        (row["plant_id"], row["top_species"] or row["error_code"]) for row in finished.rows
    ] == [
        ("007", "Cercis siliquastrum"),
        ("7", "Acer monspessulanum"),
        ("'=1+1", "Olea europaea"),
        ("8", "missing_file"),
        ("9", "truncated_image"),
    ]


def test_a_collection_of_unknown_species_is_reviewed_and_its_share_is_told(datasets, tmp_path):
    with (datasets / "passiflora/test.csv").open(encoding="utf-8") as file:
        vines = {row["plant_id"]: row["path"] for row in csv.DictReader(file)}
    leaves = [datasets / "passiflora" / path for path in list(vines.values())[::3]]
    finished = leafset("identify", *leaves, "--format", "jsonl")
    assert len(finished.lines) == 12
    assert sum(line["other_species"]["in_set"] for line in finished.lines) >= 11
    assert not any(line["accepted_taxon"] for line in finished.lines)
    assert {line["unknown_share"] for line in finished.lines} == {0.9}
    assert "90% was assumed" in finished.messages

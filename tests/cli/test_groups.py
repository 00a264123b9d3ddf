"""A curator's backlog, through the command and Python."""

import io
import json
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import openpyxl
import pytest

import leafset
from leafset.datasets.collection import Leaf
from leafset.datasets.lists.determinations import parse_determinations
from leafset.files.limits import Limits
from leafset.workflows.folders import SortedFolders
from tests.support.command import leafset as run
from tests.support.garden import write_leaf

# The starter knows none of these names, and the first plant has its neighbours' label.
LABELS = {"lobed": "Quercus picta", "lanceolate": "../Salix: picta*", "palmate": "Acer pictum"}
OPTIONS = ("--model", "starter", "--unknown-share", "0.9")


@pytest.fixture(scope="module")
def backlog(tmp_path_factory):
    root = tmp_path_factory.mktemp("backlog")
    rows = ["path,plant_id,species,group", "gone.jpg,gone,,"]
    for shape, label in LABELS.items():
        for plant in range(4):
            write_leaf(root / shape / str(plant) / "leaf.jpg", shape, plant)
            name = "Acer pictum" if len(rows) == 2 else label
            rows.append(f"{shape}/{plant}/leaf.jpg,{shape}{plant},{name},box {plant}")
    (root / "manifest.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def identified(backlog):
    return leafset.identify_collection(backlog, groups=True, thumbnails=True, unknown_share=0.9)


def identify(*arguments):
    return run("identify", *arguments, *OPTIONS)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_the_wrong_label_and_the_failed_plant_need_review(identified):
    shapes = [{plant.plant_id[:-1] for plant in own} for own in identified.groups.values()]
    assert shapes == [{shape} for shape in LABELS]
    assert identified.groups[1][0].group_name == "Quercus picta"
    assert [(x.plant_id, x.label_rank) for x in identified.suspects] == [("lobed0", 1)]
    assert [x.plant_id for x in identified.plants if x.needs_review] == ["gone", "lobed0"]


def test_the_workbook_leads_with_ten_columns_and_is_read_back(identified, tmp_path):
    path = tmp_path / "results.xlsx"
    identified.save(path)
    workbook = openpyxl.load_workbook(path)
    sheet = workbook.active
    header, first, *_ = sheet.values
    assert header[:13] == (
        *("thumbnail", "plant_id", "paths", "needs_review", "checked_name", "label_rank"),
        *("leafset_group", "group_name", "top_species", "confidence_set", "determined_species"),
        *("species", "group"),
    )
    assert (first[1], first[5], first[12]) == ("lobed0", 1, "box 0")
    assert len(sheet._images) == 12
    assert sheet.row_dimensions[2].height > 90
    sheet["K2"] = "Quercus picta"
    workbook.save(path)
    (row,) = parse_determinations(path.name, path.read_bytes()).rows
    assert (row.plant_id, row.species) == ("lobed0", "Quercus picta")
    with pytest.raises(leafset.OptionError, match="not overwritten"):
        identified.save(path)


def test_an_archive_has_the_groups(backlog):
    with zipfile.ZipFile(
        io.BytesIO(identify(backlog, "--groups", "--format", "dwca").data)
    ) as dwca:
        header, _, row, *_ = (
            x.split("\t") for x in dwca.read("occurrence.txt").decode().split("\n")
        )
    properties = json.loads(row[header.index("dynamicProperties")])
    assert (properties["group"], properties["label_rank"]) == (1, 1)


def test_sorting_copies_each_image_once_and_replaces_nothing(backlog, identified, tmp_path):
    before, other = contents(backlog), tmp_path / "group 001 like Quercus picta/leaf.jpg"
    other.parent.mkdir()
    other.write_text("another collection's")
    table = identify(backlog, "--sort-into", tmp_path)
    assert "4 plants, perhaps Quercus picta; typical: plant lobed" in table.text
    assert "1 label to review" in table.text
    assert "12 images copied" in table.messages
    copies = contents(tmp_path)
    assert copies.pop(other) == b"another collection's"
    assert sorted(copies.values()) == sorted(v for k, v in before.items() if k.suffix == ".jpg")
    assert {str(path.parent.relative_to(tmp_path)) for path in copies} == {
        "group 001 like Quercus picta (2)",
        "group 002 like Salix picta",
        "group 003 like Acer pictum",
    }
    again = identify(backlog, "--sort-into", tmp_path, "--format", "jsonl")
    assert "0 images copied" in again.messages
    assert again.lines == [plant.to_dict() for plant in identified.plants]
    assert contents(backlog) == before


def test_an_accepted_plant_goes_to_its_taxons_folder_under_a_safe_name(identified, tmp_path):
    plant, files = identified.plants[1], SimpleNamespace(size=len, read=str.encode, limits=Limits())
    result = replace(plant.result, accepted_taxon=leafset.AcceptedTaxon("genus", "Quercus", 0.99))
    folders = SortedFolders(tmp_path, [])
    names = ["..\\a:1.JPG", "con.png", "../..", "é" * 300 + ".jpg"]
    folders.add([Leaf(name, files, name) for name in names], replace(plant, result=result))
    folders.copy()
    expected = ["a_1.JPG", "_con.png", "image", "é" * 100 + ".jpg"]
    assert set(contents(tmp_path)) == {tmp_path / "Quercus" / name for name in expected}


def test_what_cannot_work_is_refused_before_any_image_is_read(backlog, tmp_path):
    (tmp_path / "file").touch()
    assert "would take in the copies" in identify(backlog, "--sort-into", backlog / "sorted").error
    assert "it is a file" in identify(backlog, "--sort-into", tmp_path / "file").error
    assert "only a workbook" in identify(backlog, "--thumbnails").error

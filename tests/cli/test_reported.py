"""Real files of kinds that were once misread, with the right result for each."""

import io
import zipfile

import openpyxl
import pytest

from leafset.model.file import load_model
from tests.support.command import leafset

BY_ID = ("occ.csv", "--images", "img")
THREE = ["Corylus avellana", "Ginkgo biloba", "Cercis siliquastrum"]


@pytest.fixture
def identify(inputs, monkeypatch):
    def run(folder, *arguments, format="jsonl"):
        monkeypatch.chdir(inputs / "reported" / folder)
        return leafset("identify", *arguments, "--format", format)

    return run


def firsts(run):
    return [line["confidence_set"][0]["species"] for line in run.lines]


def checks(run):
    return [line["name_check"]["status"] for line in run.lines]


@pytest.mark.parametrize(
    "arguments",
    [
        ("specify-padded-ids", *BY_ID),
        ("ala-duplicate-header", *BY_ID),
        ("ala-duplicate-header", *BY_ID, "--column", "species=scientificName (4)"),
        ("gbif-id-column", *BY_ID),
        ("gbif-id-column", *BY_ID, "--column", "plant_id=gbifID"),
        ("dwca-download", "download.zip", "--images", "img"),
        ("dwca-download", "unpacked"),
    ],
    ids=" ".join,
)
def test_three_plants_are_read_with_their_labels(identify, arguments):
    run = identify(*arguments)
    assert (run.code, firsts(run), checks(run)) == (0, THREE, ["in_set"] * 3)


def test_wrong_labels_do_not_pass(identify):
    assert checks(identify("name-spellings", "m.csv")) == ["in_set"] * 7 + ["outside_set"] * 4
    assert checks(identify("gbif-genus-rank-unchecked", *BY_ID))[0] == "outside_set"
    run = identify("everyday-headers", "by-number.csv", "--images", "img")
    assert checks(run) == ["in_set", "in_set", "outside_set"]
    run = identify("everyday-headers", "with-files.csv", format="xlsx")
    assert '"Label" as species, "Catalogue number" as plant_id' in run.messages
    assert openpyxl.load_workbook(io.BytesIO(run.data)).active["A2"].value == "XYZ-0003"


def test_files_join_only_their_own_plants(identify):
    run = identify("placeholder-ids", "m.csv")
    assert len(run.lines) == 4 and "s.n., 1.10000E+12" in run.messages
    errors = [
        line.get("error", {}).get("code") for line in identify("date-in-filename", *BY_ID).lines
    ]
    assert errors == [None, "missing_file", "not_in_manifest", "not_in_manifest"]


def test_text_is_kept_as_it_was_written(identify):
    for folder, locality in (
        ("gbif-quote-unclosed", '"Old Mill meadow'),
        ("gbif-quote-stripped", '"Old Mill" meadow, by the "Long Pond"'),
    ):
        localities = [line["columns"]["locality"] for line in identify(folder, *BY_ID).lines]
        assert localities == [locality, "park", "hill"]
    assert firsts(identify("utf8-read-as-cp1252", "paths.csv")) == THREE[:1]
    assert identify("utf8-read-as-cp1252", "labels.csv").lines[0]["name_check"]["label"] == "Бук"
    assert firsts(identify("zip-code-pages", "cp866-upath.zip")) == THREE[:1]
    for name in ("cp850.zip", "cp932.zip", "gbk.zip"):
        assert "encoding of its file names" in identify("zip-code-pages", name).error


def test_an_archive_keeps_terms_and_not_private_coordinates(identify):
    def occurrence(manifest):
        run = identify("dwca-drops-qualifiers", manifest, "--images", "img", format="dwca")
        text = zipfile.ZipFile(io.BytesIO(run.data)).read("occurrence.txt").decode()
        assert "43.01234" not in text and "3.34567" not in text
        return dict(zip(*(line.split("\t") for line in text.splitlines()), strict=True))

    assert occurrence("obs.csv")["coordinateUncertaintyInMeters"] == "28000"
    terms = occurrence("occ.csv")
    assert (terms["identificationQualifier"], terms["occurrenceStatus"]) == ("cf.", "present")


def test_images_are_read_as_they_look(identify):
    planar, same = firsts(identify("tiff-16bit-planar", "planar.tif", "same.jpg"))
    assert planar == same
    others = identify("unsupported-image-messages", "scan.jp2", "float32.tif", "scan.pdf")
    assert firsts(others) == THREE[:1] * 3
    assert "camera raw" in identify("dng-thumbnail", "leaf.dng").messages
    assert firsts(identify("graph-paper", "graph.jpg", "white.jpg")) == ["Quercus ilex"] * 2
    chewed = identify("chewed-leaf", "leaf.jpg")
    assert (firsts(chewed), "several_leaves" in chewed.text) == (THREE[:1], False)


@pytest.mark.parametrize(
    ("folder", "species"),
    [
        ("train-junk-classes", ["Corylus avellana", "Ginkgo biloba"]),
        ("genus-species-columns", ["Eriobotrya japonica", "Ginkgo biloba", "Sophora japonica"]),
    ],
)
def test_training_learns_only_the_real_species(inputs, tmp_path, folder, species):
    leafset("train", inputs / "reported" / folder / "m.csv", "-o", tmp_path / "m.leafset")
    assert [each.name for each in load_model(tmp_path / "m.leafset").species] == species


def test_two_labels_or_lost_images_need_review(identify):
    rows = identify("troubled-plants", "m.csv", format="csv").rows
    assert [row["needs_review"] for row in rows[:2]] == ["true", "true"]

"""A collection goes in, and standard files come out."""

import io
import json
import zipfile

import pytest

from tests.support.api import IDENTIFICATIONS, assert_problem, finished, leaf
from tests.support.batches import counts, results, submit_batch
from tests.support.command import csv_rows, leafset
from tests.support.zips import zip_bytes

MANIFEST = """path,Arbre,species,locality
b/2.jpg,007,Quercus ilex,Sète
a/1.jpg,=1+1,Nonesuchia ficta,Agde
b/1.jpg,007,Olea europaea,Sète
cut.jpg,007,,Sète
gone.jpg,8,,Mèze
notes.jpg,9,,Mèze
"""
ENTRIES = {
    "a/1.jpg": leaf(0, "lobed"),
    "b/1.jpg": leaf(1),
    # Large enough to go by way of a working copy.
    "b/2.jpg": leaf(2) + bytes(1_100_000),
    "cut.jpg": leaf(3)[:2000],
    "notes.jpg": b"not an image",
    "unlisted.jpg": leaf(4),
    "readme.txt": b"about these leaves",
}


@pytest.fixture(scope="module")
def sent(service):
    with service.new_client() as api:
        columns = json.dumps({"plant_id": "Arbre"})
        url = submit_batch(api, ENTRIES, MANIFEST, columns=columns, confidence=0.9)
        yield api, url, finished(api, url)


@pytest.fixture(scope="module")
def from_the_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    (folder / "leaves.zip").write_bytes(zip_bytes(ENTRIES))
    (folder / "manifest.csv").write_text(MANIFEST, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        options = "--manifest manifest.csv --column plant_id=Arbre --confidence 0.9 --format jsonl"
        return leafset("identify", "leaves.zip", "--groups", *options.split()).lines


def listed(api, batch, **filters):
    """Every page, two plants at a time."""
    items, cursor = [], {}
    while True:
        query = {"batch_id": batch["id"], "limit": 2, **filters, **cursor}
        page = api.get(IDENTIFICATIONS, params=query).json()
        items += page["items"]
        if not page["next_cursor"]:
            return items
        cursor = {"cursor": page["next_cursor"]}


def test_every_input_has_a_set_or_a_reason_in_the_manifests_order(sent):
    api, url, batch = sent
    assert counts(batch) == ("done", 5, 2, 3)
    assert [warning["code"] for warning in batch["warnings"]] == ["files_ignored"]
    assert [
        (r["plant_id"], r["paths"], r.get("error", {}).get("code")) for r in results(api, url)
    ] == [
        ("007", ["b/2.jpg", "b/1.jpg", "cut.jpg"], None),
        ("=1+1", ["a/1.jpg"], None),
        ("8", ["gone.jpg"], "missing_file"),
        ("9", ["notes.jpg"], "not_an_image"),
        (None, ["unlisted.jpg"], "not_in_manifest"),
    ]


def test_the_lines_are_those_of_the_command(sent, from_the_command):
    api, url, _ = sent
    lines = results(api, url)
    assert len({line.pop("id") for line in lines}) == 5
    assert {"leaf_failed", "conflicting_labels"} <= {w["code"] for w in lines[0]["warnings"]}
    assert lines == from_the_command


def test_csv_passes_columns_through_and_holds_no_formula(sent):
    api, url, _ = sent
    response = api.get(f"{url}/results", params={"format": "csv"})
    rows = csv_rows(response.content)
    assert [row["locality"] for row in rows] == ["Sète", "Agde", "Mèze", "Mèze", ""]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert response.headers["Content-Disposition"].endswith('.csv"')


def test_a_darwin_core_archive_has_an_identification_for_each_set(sent):
    api, url, _ = sent
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{url}/results?format=dwca").content))
    assert archive.read("occurrence.txt").count(b"\n") == 1 + 5
    assert archive.read("identification.txt").count(b"\n") == 1 + 2


def test_review_counts_agree_with_the_filters(sent):
    api, _, batch = sent
    plants = listed(api, batch, order="oldest")
    sets = [plant["result"] for plant in plants if plant["result"]]
    checks = [plant["name_check"] for plant in plants if plant["name_check"]]
    expected = {
        "failed": 3,
        "several_species": sum(len(result["confidence_set"]) > 1 for result in sets),
        "unfamiliar": sum(result["unfamiliar"] for result in sets),
        "label_disagrees": sum(not check["consistent"] for check in checks),
    }
    assert batch["review"] == batch["review"] | expected | {"needs_review": 5, "determined": 0}
    assert {reason: len(listed(api, batch, reason=reason)) for reason in expected} == expected
    assert plants == listed(api, batch, determined=False)[::-1]
    assert listed(api, batch, determined=True) == []


def test_a_leafs_file_and_thumbnail_come_from_the_archive(sent):
    api, _, batch = sent
    views = {view["filename"]: view for plant in listed(api, batch) for view in plant["leaves"]}
    for name in ("b/2.jpg", "notes.jpg", "unlisted.jpg"):
        assert api.get(views[name]["image_url"]).content == ENTRIES[name]
    assert api.get(views["a/1.jpg"]["thumbnail_url"]).content.startswith(b"\xff\xd8")
    assert_problem(api.get(views["cut.jpg"]["thumbnail_url"]), 404, "no_thumbnail", "cut short")
    assert_problem(api.get(views["gone.jpg"]["image_url"]), 404, "no_file")
    missing = views["gone.jpg"]["image_url"].removesuffix("/image")
    assert_problem(api.patch(missing, json={"marks": None}), 409, "no_file")


def test_the_likeliest_mislabels_can_come_first(api):
    labels = ["", "Olea europaea", "Quercus ilex", "Cercis siliquastrum", "Olea europaea"]
    manifest = "path,species\n" + "".join(f"1.jpg,{label}\n" for label in labels)
    batch = finished(api, submit_batch(api, {"1.jpg": leaf()}, manifest))
    *checks, unlabelled = (p["name_check"] for p in listed(api, batch, order="label_probability"))
    probabilities = [check["probability"] for check in checks]
    assert (len(checks), unlabelled) == (4, None)
    assert probabilities == sorted(probabilities)


def test_a_plant_may_have_more_leaves_than_a_request(api):
    manifest = "path,plant_id\n" + "1.jpg,tree\n" * 60
    url = submit_batch(api, {"1.jpg": leaf(), "manifest.csv": manifest})
    assert counts(finished(api, url)) == ("done", 1, 1, 0)
    assert len(results(api, url)[0]["leaves"]) == 60


@pytest.mark.parametrize("name", ["clean", "from-macos", "from-excel-windows", "with-problems"])
def test_real_collections(stack, inputs, name):
    api = stack.new_client()
    url = submit_batch(api, (inputs / "collection" / f"{name}.zip").read_bytes())
    finished(api, url)
    lines = results(api, url)
    done = [line for line in lines if "error" not in line]
    assert {line["plant_id"]: line["confidence_set"][0]["species"] for line in done} == {
        "007": "Cercis siliquastrum",
        "7": "Acer monspessulanum",
        "=1+1": "Olea europaea",
    }
    assert all(line["leaves_used"] == 2 and any(line["columns"].values()) for line in done)
    failed = [line["plant_id"] for line in lines if "error" in line]
    assert failed == (["8", "9"] if name == "with-problems" else [])

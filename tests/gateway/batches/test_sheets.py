"""What a curator sees of a manifest before the work, and the files that come back."""

import io
import json
import zipfile

import openpyxl
import pytest

from tests.support.api import IDENTIFICATIONS, assert_problem, finished, leaf
from tests.support.batches import BATCHES, submit_batch
from tests.support.zips import zip_bytes

SHEET = "Photo;Barcode;Espèce\na.jpg;007;Olea europaea\n"
READ = {"path": "Photo", "plant_id": "Barcode"}


@pytest.fixture
def api(embedded):
    with embedded.new_client() as client:
        yield client


def preview(api, columns=None, **files):
    parts = {
        name: (f"{name}.csv" if name == "manifest" else "a.zip", data)
        for name, data in files.items()
    }
    return api.post(
        f"{BATCHES}/preview", files=parts, data={"columns": columns and json.dumps(columns)}
    )


def codes(notices):
    return {notice["code"] for notice in notices}


def test_the_preview_and_the_batch_say_which_column_was_read_as_what(api):
    for columns, warned in ((None, True), ({"species": "Espèce"}, False)):
        shown = preview(api, columns, manifest=SHEET).json()["manifest"]
        url = submit_batch(api, {"a.jpg": b"text"}, SHEET, columns=columns and json.dumps(columns))
        batch = finished(api, url)
        assert shown["field_headers"] == batch["field_headers"] == READ | (columns or {})
        for notices in (shown["notices"], batch["warnings"]):
            assert ("no_label_checked" in codes(notices)) == warned
    assert shown["rows"] == [["a.jpg", "007", "Olea europaea"]]


def test_a_preview_reads_a_zips_own_sheet_and_stores_nothing(api):
    zipped = preview(
        api, archive=zip_bytes({"a.jpg": b"text", "manifest.csv": SHEET.encode()})
    ).json()
    assert zipped["manifest"]["field_headers"] == READ
    assert set(READ) < set(zipped["fields"])
    assert preview(api, archive=zip_bytes({"a.jpg": b"text"})).json()["manifest"] is None
    assert api.get(BATCHES).json()["items"] == []


def test_a_sheet_that_cannot_be_read_yet_offers_its_headers(api):
    shown = preview(api, manifest="Fichier,Arbre\na.jpg,1\n").json()["manifest"]
    assert (shown["headers"], shown["problem"]["code"]) == (["Fichier", "Arbre"], "missing_column")
    assert "--" not in shown["problem"]["message"]
    assert_problem(preview(api, manifest=SHEET * 30_000), 413, "too_large_to_preview")
    assert_problem(preview(api, {"colour": "Photo"}, manifest=SHEET), 422, "invalid_column")
    assert_problem(preview(api, archive=b"text"), 422, "invalid_archive")


def test_a_sheet_is_compared_with_the_images_before_the_work(api):
    more = preview(api, manifest=SHEET, archive=zip_bytes({"a.jpg": b"a", "b.jpg": b"b"}))
    assert "1 image without a row (b.jpg)" in more.json()["manifest"]["notices"][0]["message"]
    others = zip_bytes({"b.jpg": b"b"})
    shown = preview(api, manifest=SHEET, archive=others).json()["manifest"]
    assert shown["problem"]["code"] == "wrong_manifest"
    sent = api.post(BATCHES, files={"archive": ("b.zip", others), "manifest": ("a.csv", SHEET)})
    assert_problem(sent, 422, "wrong_manifest", "a.jpg", "b.jpg")


def test_the_example_sheet_is_read_as_it_means(embedded, api):
    example = embedded.connect().get(f"{BATCHES}/example-manifest").content
    shown = preview(api, manifest=example).json()["manifest"]
    assert (set(shown["field_headers"]), shown["notices"]) == ({"path", "plant_id", "species"}, [])


def test_results_come_as_a_workbook_and_as_a_described_archive(api):
    finished(api, url := submit_batch(api, {"a.jpg": leaf()}, SHEET))
    for route in (f"{url}/results", IDENTIFICATIONS):
        answer = api.get(route, params={"format": "xlsx"})
        assert answer.headers["Content-Disposition"].endswith('.xlsx"')
        _, row = openpyxl.load_workbook(io.BytesIO(answer.content)).worksheets[0].values
        assert "007" in row

    dataset = {"title": "Oaks & olives", "contact": "Herbarium <leaves@example.org>"}
    answer = api.get(f"{url}/results", params={"format": "dwca", "licence": "CC0", **dataset})
    eml = zipfile.ZipFile(io.BytesIO(answer.content)).read("eml.xml").decode()
    assert all(text in eml for text in ("Oaks &amp; olives", "leaves@example.org", "publicdomain"))
    refused = api.get(f"{url}/results", params={"format": "dwca", "licence": "mine"})
    assert_problem(refused, 422, "invalid_licence")


def test_an_archive_withholds_places_and_keeps_the_names_of_failed_plants(api):
    sheet = (
        "path,Art,lat,lon,Rote Liste\n"
        "a.jpg,Olea europaea,43.61234,3.1,\nb.jpg,Orchis militaris,12.34567,3.2,stark\n"
    )
    entries, columns = {"a.jpg": b"text", "b.jpg": b"torn"}, json.dumps({"species": "Art"})
    finished(api, url := submit_batch(api, entries, sheet, columns=columns))
    chosen = {"exact_places": True, "sensitive_column": "Rote Liste"}
    for route in (f"{url}/results", IDENTIFICATIONS):

        def ask(route=route, **query):
            return api.get(route, params={"format": "dwca", **query})

        usual, exact = (
            zipfile.ZipFile(io.BytesIO(answer.content)).read("occurrence.txt").decode()
            for answer in (ask(), ask(**chosen))
        )
        assert "\tOrchis militaris\tspecies\t" in usual and "Plantae\tkingdom" not in usual
        assert "\t43.6\t" in usual and "43.61234" not in usual
        assert "43.61234" in exact and "12.34567" not in exact
        assert ask(dry_run=True, **chosen).json() == {
            "places": {"exact": 1, "generalised": 0, "withheld": 1, "unknown": 0},
            "flag_columns": {"Rote Liste": 1},
            "withheld_columns": {"lat": 1, "lon": 1},
            "withheld_from_photos": 0,
            "repeated_ids": 0,
        }
        assert_problem(ask(sensitive_column="Rot"), 422, "invalid_column")
        assert_problem(ask(format="csv", **chosen), 422, "invalid_format")

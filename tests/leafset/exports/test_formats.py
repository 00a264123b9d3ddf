import csv
import io
import itertools
import json
import shutil
import subprocess
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from dwca.read import DwCAReader

from leafset.errors import OptionError
from leafset.exports.darwin_core.privacy import Privacy
from leafset.exports.eml import DatasetDescription
from leafset.exports.formats import export
from leafset.names.species import CommonTaxon
from leafset.observations.marks import Landmarks
from leafset.results.name_check import NameCheck
from leafset.results.outcome import Determination, LeafOutcome, PlantOutcome
from leafset.results.result import Candidate, Notice, OtherSpecies, Result

DWC = "http://rs.tdwg.org/dwc/terms/"
RESULT = Result(
    confidence_set=(Candidate("Quercus ilex", 0.81), Candidate("Quercus coccifera", 0.15)),
    confidence=0.95,
    set_probability=0.96,
    method="ranked",
    calibrated=True,
    unfamiliar=False,
    common_taxon=CommonTaxon("genus", "Quercus"),
    leaves_used=1,
    model="m0del",
    warnings=(Notice("leaf_failed", "b.jpg is empty"),),
)
OUTLINE = ((0.1, 0.2), (0.5, 0.9), (0.8, 0.3))
OAK = PlantOutcome(
    "007",
    (
        LeafOutcome("a.jpg", True, "plain", OUTLINE, Landmarks((0.5, 0.9), (0.5, 0.1), "found")),
        LeafOutcome("b.jpg", error=Notice("empty_file", "b.jpg is empty")),
    ),
    RESULT,
    name_check=NameCheck("Olea europaea L.", "Olea europaea", "outside_set", 0.002),
    columns={"Locality": 'Forêt,\t"nord"\n\u2028est', "status": "loaned", "longitude": "-3.5"},
)
FAILED = PlantOutcome(
    "=1+1", (LeafOutcome("@c.jpg"),), error=Notice("missing_file", "gone"), id="i"
)
COLUMNS = ["Locality", "status", "longitude"]
EXACT = Privacy(exact_places=True)


def exported(format, outcomes, columns=COLUMNS, privacy=EXACT):
    return b"".join(export(format, iter(outcomes), columns, privacy=privacy))


def csv_rows(outcomes, columns=COLUMNS):
    text = exported("csv", outcomes, columns).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def occurrences(tmp_path, outcomes, columns=COLUMNS, privacy=EXACT):
    (tmp_path / "dwca.zip").write_bytes(exported("dwca", outcomes, columns, privacy))
    with DwCAReader(str(tmp_path / "dwca.zip")) as archive:
        assert archive.descriptor.extensions_type == [DWC + "Identification"]
        assert archive.metadata is not None
        return [(row.data, [extension.data for extension in row.extensions]) for row in archive]


def test_outcomes_round_trip_through_json_lines():
    oak, failed = map(json.loads, exported("jsonl", [OAK, FAILED]).decode().splitlines())
    assert [PlantOutcome.from_dict(oak), PlantOutcome.from_dict(failed)] == [OAK, FAILED]
    assert (oak["paths"], "error" in oak) == (["a.jpg", "b.jpg"], False)
    assert (failed["error"]["code"], "confidence_set" in failed) == ("missing_file", False)


def test_csv_has_a_row_per_plant_and_a_mark_for_excel():
    assert exported("csv", []).startswith(b"\xef\xbb\xbfplant_id,")
    oak, failed = csv_rows([OAK, FAILED])
    assert (oak["plant_id"], oak["confidence_set"]) == ("007", "Quercus ilex | Quercus coccifera")
    assert (oak["name_check"], oak["name_probability"]) == ("outside_set", "0.002")
    assert (failed["error_code"], failed["top_species"]) == ("missing_file", "")


def test_the_users_columns_are_never_overwritten():
    (oak,) = csv_rows([OAK])
    assert {name: oak[name] for name in COLUMNS} == OAK.columns
    assert oak["leafset_status"] == "done"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1"])
def test_users_text_is_never_a_formula(text):
    (row,) = csv_rows([PlantOutcome(text, (LeafOutcome(text),), columns={text: text})], [text])
    assert row["plant_id"] == row["paths"] == row[f"'{text}"] == f"'{text}"


def test_darwin_core_names_the_common_taxon_as_made_by_machine(tmp_path):
    (oak, [identification]), (failed, none) = occurrences(tmp_path, [OAK, FAILED])
    assert identification[DWC + "scientificName"] == "Quercus"
    assert identification[DWC + "taxonRank"] == "genus"
    assert "machine" in identification[DWC + "identifiedBy"]
    for fact in ("Quercus coccifera (0.15)", "0.95", "m0del"):
        assert fact in identification[DWC + "identificationRemarks"]
    assert (oak[DWC + "occurrenceID"], oak[DWC + "decimalLongitude"]) == ("007", "-3.5")
    assert (oak[DWC + "scientificName"], oak[DWC + "identifiedBy"]) == ("Olea europaea L.", "")
    assert json.loads(oak[DWC + "dynamicProperties"])["columns"] == {"status": "loaned"}
    assert (none, "missing_file" in failed[DWC + "dynamicProperties"]) == ([], True)


def test_darwin_core_claims_no_genus_for_an_unfamiliar_leaf(tmp_path):
    stranger = replace(OAK, result=replace(RESULT, unfamiliar=True))
    ((_, [identification]),) = occurrences(tmp_path, [stranger])
    assert identification[DWC + "scientificName"] == "Plantae"


def test_a_persons_answer_is_in_every_format(tmp_path):
    answer = Determination("Quercus coccifera", "2026-05-01T10:00:00+00:00")
    oak = replace(OAK, name_check=None, determination=answer)
    assert PlantOutcome.from_dict(json.loads(exported("jsonl", [oak]))) == oak
    (row,) = csv_rows([oak])
    assert (row["determined_species"], row["needs_review"]) == (answer.species, "false")
    ((occurrence, [machine, person]),) = occurrences(tmp_path, [oak])
    assert machine[DWC + "scientificName"] == "Quercus"
    assert occurrence[DWC + "scientificName"] == person[DWC + "scientificName"] == answer.species
    assert person[DWC + "dateIdentified"] == answer.determined_at
    assert "machine" not in occurrence[DWC + "identifiedBy"]


@pytest.mark.parametrize("format", ["jsonl", "csv", "dwca"])
def test_exports_stream(format):
    numbers = itertools.count()
    endless = (replace(OAK, plant_id=str(number)) for number in numbers)
    assert all(itertools.islice(export(format, endless, COLUMNS), 3))
    assert next(numbers) < 20_000


def one_occurrence(tmp_path, columns, privacy=EXACT, **changes):
    """Its filled terms, and those of its identifications."""
    plant = replace(OAK, columns=columns, **{"name_check": None} | changes)
    ((occurrence, history),) = occurrences(tmp_path, [plant], list(columns), privacy)
    return [
        {t.rpartition("/")[2]: v for t, v in row.items() if v} for row in (occurrence, *history)
    ]


def test_private_coordinates_are_never_published(tmp_path):
    columns = {
        **{"latitude": "43.1", "longitude": "3.2", "coordinates_obscured": "true"},
        **{"positional_accuracy": "5", "public_positional_accuracy": "28000"},
        **{"private_latitude": "43.01234", "Private Longitude": "3.34567"},
        **{"private_place_guess": "Hidden Farm", "sensitive_decimalLatitude": "43.01234"},
    }
    occurrence, _ = one_occurrence(tmp_path, columns)
    assert occurrence["coordinateUncertaintyInMeters"] == "28000"
    assert (occurrence["decimalLatitude"], "informationWithheld" in occurrence) == ("43.1", True)
    with zipfile.ZipFile(tmp_path / "dwca.zip") as archive:
        text = "".join(archive.read(name).decode() for name in archive.namelist())
    assert not any(secret in text for secret in ("43.01234", "3.34567", "Hidden Farm"))
    del columns["public_positional_accuracy"]
    assert "coordinateUncertaintyInMeters" not in one_occurrence(tmp_path, columns)[0]


@pytest.mark.parametrize(
    "columns",
    [
        *({header: "43.01"} for header in ("lng_private", "GPS (restricted)", "latitude_real")),
        *({header: "43.01"} for header in ("obs.private_latitude", "Lat (do not publish)")),
        *({header: "43.01"} for header in ("Exact grid ref", "TRUELATITUDE", "unblurred_lat")),
        {"decimalLatitude": "43.01", "locality": "at 43.01", "localitySecurity": "1"},
        {"latitude": "43.01", "Sensitive": "Yes"},
        {"latitude": "43.01", "place_guess": "43.01", "geoprivacy": "open | private"},
        {"latitude": "43.01", "private_latitude": "43.01"},
        {"verbatimLatitude": "43.01", "raw_decimalLatitude": "43.01", "geoprivacy": "obscured"},
        {"dynamicProperties": '{"dbh": 3, "privateLatitude": 43.01}'},
        {"dynamicProperties": "private_latitude=43.01"},
    ],
)
def test_a_private_place_is_withheld_however_it_is_marked(tmp_path, columns):
    assert "43.01" not in str(one_occurrence(tmp_path, columns))


def test_a_public_place_is_kept(tmp_path):
    own = {"localitySecurity": "0", "Real Latin name": "a", "Frost sensitive": "b", "UTM": "31T"}
    place = {"decimalLatitude": "43.01", "verbatimLatitude": "43 N", "locality": "private wood"}
    occurrence, _ = one_occurrence(
        tmp_path, own | place | {"Private notes": "by the gate", "private_lat": "NA"}
    )
    assert place.items() <= occurrence.items() and "informationWithheld" not in occurrence
    assert json.loads(occurrence["dynamicProperties"])["columns"] == own


def test_every_darwin_core_column_keeps_its_term(tmp_path):
    columns = {
        **{"scientificName": "Olea europaea", "identificationQualifier": "cf.", "class": "Mag"},
        **{"informationWithheld": "blurred", "dwc:occurrenceStatus": "present", "license": "CC0"},
    }
    occurrence, _ = one_occurrence(
        tmp_path, columns | {"dynamicProperties": '{"dbh": 3}', "x": "1"}
    )
    assert {header: occurrence[header.removeprefix("dwc:")] for header in columns} == columns
    assert json.loads(occurrence["dynamicProperties"]) == {
        "dbh": 3,
        "columns": {"x": "1"},
        "files": OAK.paths,
    }


@pytest.mark.parametrize(
    ("columns", "result", "name"),
    [
        ({}, None, "Plantae"),
        ({"scientificName": "", "identifiedBy": "A. Roux"}, RESULT, "Quercus"),
        ({"scientificName": "Indet."}, RESULT, "Quercus"),
    ],
)
def test_an_occurrence_always_has_a_name(tmp_path, columns, result, name):
    rows = one_occurrence(tmp_path, columns, result=result)
    assert rows[0]["scientificName"] == name
    assert all(row["scientificName"] for row in rows)


def test_after_a_correction_the_old_name_is_history(tmp_path):
    columns = {"scientificName": "Olea europaea L.", "family": "Oleaceae", "identifiedBy": "Roux"}
    answer = Determination("Quercus cf. ilex", "2026-05-01T10:00:00+00:00")
    occurrence, old, _, person = one_occurrence(tmp_path, columns, determination=answer)
    assert occurrence["scientificName"] == person["scientificName"] == "Quercus ilex"
    assert occurrence["identificationQualifier"] == "cf."
    assert occurrence["verbatimIdentification"] == answer.species
    assert occurrence["previousIdentifications"] == "Olea europaea L."
    assert not {"family", "identifiedBy"} & occurrence.keys()
    assert columns.items() <= old.items()
    confirmed = replace(answer, species="Olea europaea")
    assert one_occurrence(tmp_path, columns, determination=confirmed)[0]["family"] == "Oleaceae"


def test_after_none_of_these_no_label_is_published_as_if_it_held(tmp_path):
    columns, answer = {"scientificName": "Olea europaea L."}, Determination(None, "2026-05-01")
    doubted, *_ = one_occurrence(tmp_path, columns, determination=answer, name_check=OAK.name_check)
    assert doubted["scientificName"] == "Plantae"
    assert doubted["previousIdentifications"] == "Olea europaea L."
    unknown = NameCheck("Olea europaea L.", None, "unknown_to_model", None)
    unchecked, *_ = one_occurrence(tmp_path, columns, determination=answer, name_check=unknown)
    assert unchecked["scientificName"] == "Olea europaea L."
    assert unchecked["identificationQualifier"] == "cf."


def test_an_archive_has_the_title_contact_and_licence_that_gbif_requires(tmp_path):
    dataset = DatasetDescription("Oaks & <olives>", "Herbarium <h@example.org>", "cc by 4.0")
    (tmp_path / "a.zip").write_bytes(b"".join(export("dwca", [OAK], COLUMNS, dataset)))
    with DwCAReader(str(tmp_path / "a.zip")) as archive:
        eml = archive.metadata.find("dataset")
    assert eml.findtext("title") == dataset.title
    assert [part.text for part in eml.find("contact")] == ["Herbarium", "h@example.org"]
    assert "/licenses/by/4.0/" in eml.find("intellectualRights/para/ulink").get("url")
    with pytest.raises(OptionError, match="CC0, CC-BY, CC-BY-NC"):
        DatasetDescription(licence="CC-BY-SA")


def test_cancelled_plants_and_none_of_these_are_readable():
    cancelled = replace(FAILED, error=Notice("cancelled", "the batch was cancelled"))
    rejected = replace(OAK, determination=Determination(None, "2026-05-01T10:00:00+00:00"))
    rows = csv_rows([cancelled, FAILED, rejected], [])
    assert [row["status"] for row in rows] == ["cancelled", "failed", "done"]
    assert [row["determination"] for row in rows] == ["", "", "none of these"]


SUSPECTS = [
    replace(OAK, plant_id="sound", determination=Determination("Acer", "2026-05-01")),
    FAILED,
    replace(OAK, plant_id="1234567890123456789", columns={"status": "#N/A\x00"}),
    replace(OAK, name_check=replace(OAK.name_check, probability=0.001)),
]


def test_a_workbook_has_suspects_first_ids_as_text_and_its_columns_explained():
    results, meanings = openpyxl.load_workbook(io.BytesIO(exported("xlsx", SUSPECTS)))
    header, *rows = results.values
    assert [row[0] for row in rows] == ["007", "1234567890123456789", "=1+1", "sound"]
    assert {cell.data_type for row in results for cell in row} == {"s", "n", "b"}
    assert rows[0][header.index("name_probability")] == 0.001
    explained = dict(list(meanings.values)[1:])
    assert list(explained) == list(header) and all(explained.values())


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_workbook(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(exported("xlsx", SUSPECTS))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_utf8 = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", as_utf8, "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["plant_id"] for row in rows] == ["007", "1234567890123456789", "=1+1", "sound"]
    assert rows[0]["Locality"] == OAK.columns["Locality"]


ACCEPTED = replace(
    RESULT, decision="accept", review_reasons=(), other_species=OtherSpecies(0.01, False)
)
STRANGER = replace(
    RESULT,
    review_reasons=(Notice("other_species", "It may be another."),),
    other_species=OtherSpecies(0.4, True),
)


def test_spreadsheets_give_the_decision_its_reasons_and_another_species():
    outcomes = [replace(OAK, result=result) for result in (ACCEPTED, STRANGER, RESULT)]
    names = ("decision", "other_species_in_set", "other_species_probability")
    rows = csv_rows(outcomes)
    assert [[row[name] for name in names] for row in rows] == [
        ["accept", "false", "0.01"],
        ["review", "true", "0.4"],
        ["review", "", ""],
    ]
    assert rows[1]["review_reasons"] == "other_species: It may be another."
    header, _, row, _ = openpyxl.load_workbook(io.BytesIO(exported("xlsx", outcomes))).active.values
    assert [row[header.index(name)] for name in names] == ["review", True, 0.4]


def test_an_identification_that_is_not_accepted_carries_a_qualifier(tmp_path):
    for row in one_occurrence(tmp_path, {}, result=ACCEPTED):
        assert (row["scientificName"], "identificationQualifier" in row) == ("Quercus ilex", False)
    for row in one_occurrence(tmp_path, {}, result=STRANGER):
        assert (row["scientificName"], row["identificationQualifier"]) == ("Quercus", "cf.")
        assert "does not know (0.4)" in row["identificationRemarks"]

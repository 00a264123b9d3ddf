import csv
import io
import itertools
import json
from dataclasses import replace

import pytest
from dwca.read import DwCAReader

from leafset.exports.formats import export
from leafset.marks import Landmarks
from leafset.name_check import NameCheck
from leafset.outcome import Determination, LeafOutcome, PlantOutcome
from leafset.results import Candidate, CommonTaxon, Notice, Result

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


def exported(format, outcomes, columns=COLUMNS):
    return b"".join(export(format, iter(outcomes), columns))


def csv_rows(outcomes, columns=COLUMNS):
    text = exported("csv", outcomes, columns).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def occurrences(tmp_path, outcomes):
    (tmp_path / "dwca.zip").write_bytes(exported("dwca", outcomes))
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

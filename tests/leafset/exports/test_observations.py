import io
import json
from dataclasses import replace

import openpyxl

from leafset.datasets.lists.determinations import DeterminationRow, parse_determinations
from leafset.observations.observation import Observation
from leafset.results.outcome import Determination, LeafOutcome, Part, PlantOutcome
from leafset.results.result import Candidate
from tests.leafset.exports.test_formats import DWC, RESULT, csv_rows, exported, occurrences

LISTED = replace(
    RESULT,
    confidence_set=(
        Candidate("Quercus ilex", 0.81, taxon_id="12"),
        Candidate("Olea europaea", 0.1),
    ),
    decision="accept",
    checklist="park",
    unlisted_species=Candidate("Quercus suber", 0.7),
)
PARTS = (Part(None, None, True, result=RESULT), Part(None, None, left_out=True))
SEEN = PlantOutcome(
    "7",
    (LeafOutcome("page.jpg", True, parts=PARTS), LeafOutcome("b.jpg", organ="bark")),
    LISTED,
    id="i7",
    determination=Determination("Quercus suber", "2026-01-02T03:04:05Z", "=Ana", "13"),
    observation=Observation(43.612345, -0.00001, "2024-05", "Bo", 28000),
)


def test_spreadsheets_hold_all_of_an_observation():
    expected = {
        **{"latitude": "43.612345", "longitude": "-0.00001", "coordinate_uncertainty": "28000"},
        **{"date": "2024-05", "observer": "Bo", "organs": " | bark", "parts": "2 | "},
        **{"part_species": "Quercus ilex; left out | ", "checklist": "park", "top_taxon_id": "12"},
        **{"unlisted_species": "Quercus suber", "taxon_ids": "12 | ", "determined_by": "'=Ana"},
        "determined_taxon_id": "13",
    }
    assert expected.items() <= csv_rows([SEEN], [])[0].items()
    header, row = openpyxl.load_workbook(io.BytesIO(exported("xlsx", [SEEN], []))).active.values
    assert row[header.index("latitude")] == 43.612345
    assert PlantOutcome.from_dict(json.loads(exported("jsonl", [SEEN]))) == SEEN


def test_the_users_columns_stay_as_they_came_beside_the_values_that_were_used():
    columns = {"Lat": "43,6", "Long": "0", "date": "May 2024", "organ": "bark"}
    (row,) = csv_rows([replace(SEEN, columns=columns)], [*columns])
    assert columns.items() <= row.items()
    assert row.keys().isdisjoint({"latitude", "longitude", "organs"})
    used = [row[name] for name in ("leafset_latitude", "leafset_date", "observer")]
    assert used == ["43.612345", "2024-05", "Bo"]


def test_darwin_core_gives_a_date_and_an_observer_as_written_unless_corrected(tmp_path):
    def published(**columns):
        [(row, _)] = occurrences(tmp_path, [replace(SEEN, columns=columns)], [*columns])
        return row[DWC + "eventDate"], row[DWC + "recordedBy"]

    assert published(eventDate="2019-01-07", recordedBy="Ana") == ("2024-05", "Bo")
    assert published(eventDate="May 2024", recordedBy="Bo | Cy") == ("May 2024", "Bo | Cy")


def test_exported_results_are_a_sheet_of_determinations():
    columns = {"species": "Olea europaea", "determination": "old"}
    plants = [replace(SEEN, columns=columns), replace(SEEN, columns=columns, determination=None)]
    plants.append(replace(SEEN, id="i8", determination=Determination(None, "2026")))
    for format in ("csv", "xlsx"):
        rows = parse_determinations("results", exported(format, plants, [*columns])).rows
        assert [replace(row, row=0) for row in rows] == [
            DeterminationRow(0, "i7", "7", "page.jpg", "Quercus suber", "13", "=Ana"),
            DeterminationRow(0, "i8", "7", "page.jpg", none_of_these=True),
        ]


def test_darwin_core_holds_all_of_an_observation(tmp_path):
    plant = replace(SEEN, columns={"latitude": "43°36'44.4\"N"})
    [(row, [machine, person])] = occurrences(tmp_path, [plant], ["latitude"])
    terms = ("decimalLatitude", "decimalLongitude", "coordinateUncertaintyInMeters", "eventDate")
    assert [row[DWC + term] for term in terms] == ["43.612345", "-0.00001", "28000", "2024-05"]
    assert (row[DWC + "recordedBy"], row[DWC + "taxonID"]) == ("Bo", "13")
    assert (machine[DWC + "taxonID"], person[DWC + "identifiedBy"]) == ("12", "=Ana")
    assert json.loads(row[DWC + "dynamicProperties"]) == {
        "files": ["page.jpg", "b.jpg"],
        "organs": {"b.jpg": "bark"},
        "parts": {"page.jpg": "Quercus ilex; left out"},
        "checklist": "park",
        "unlisted_species": "Quercus suber",
    }


def test_a_private_place_stays_out_however_it_was_read(tmp_path):
    for columns in (
        {"lat": "43.612345", "lon": "0", "geoprivacy": "private"},
        {"lat": "43.612345", "lon": "0", "Sensitive": "yes"},
        {"latitude": "43.5", "longitude": "0.1", "private_latitude": "43.612345"},
        {"latitude": "43.612345", "longitude": "0", "private_latitude": "43,612345 N"},
        {"GPS": "43.612345, 0", "geoprivacy": "obscured"},
        {"secret": "43.612345, 0"},
    ):
        [(row, _)] = occurrences(tmp_path, [replace(SEEN, columns=columns)], [*columns])
        assert "612345" not in str(row), columns

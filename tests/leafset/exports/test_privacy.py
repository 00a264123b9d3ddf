import json
import math

import pytest

from leafset.errors import OptionError
from leafset.exports.darwin_core.privacy import Privacy
from leafset.observations.observation import Observation
from leafset.results.outcome import LeafOutcome
from leafset.results.result import Notice
from tests.leafset.exports.test_formats import EXACT, one_occurrence

SEEN = Observation(43.64912, -3.84987, uncertainty=5)
PLACED = {"lat": "43.64912", "lon": "-3.84987", "locality": "Hidden Farm", "catalogNumber": "7"}


def published(tmp_path, columns, privacy):
    return one_occurrence(tmp_path, PLACED | columns, privacy, observation=SEEN)


def tells_the_place(rows):
    return any(secret in str(rows) for secret in ("64912", "84987", "Hidden Farm"))


def test_by_default_a_point_is_rounded_and_its_uncertainty_holds_the_true_one(tmp_path):
    occurrence, _ = rows = published(tmp_path, {"country": "Spain"}, Privacy())
    assert (occurrence["decimalLatitude"], occurrence["decimalLongitude"]) == ("43.6", "-3.8")
    assert float(occurrence["coordinateUncertaintyInMeters"]) > math.hypot(0.05, 0.05) * 111_320
    assert "0.1 degrees" in occurrence["dataGeneralizations"]
    assert "lat, lon, locality" in occurrence["informationWithheld"]
    assert (occurrence["country"], occurrence["catalogNumber"]) == ("Spain", "7")
    assert not tells_the_place(rows)


@pytest.mark.parametrize(
    "header",
    [
        *("Fundort", "Notes", "habitat", "occurrenceRemarks", "identificationRemarks"),
        *("dynamicProperties", "municipality", "verbatimLabel", "locationID", "Sensitive location"),
    ],
)
def test_by_default_no_free_text_is_published(tmp_path, header):
    assert not tells_the_place(published(tmp_path, {header: "by Hidden Farm"}, Privacy()))


@pytest.mark.parametrize("privacy", [Privacy(), EXACT])
@pytest.mark.parametrize(
    ("header", "cell", "flag"),
    [
        ("Sensitive location", "Yes", "Yes"),
        ("Do not publish", "X", "X"),
        ("Sensitive?", "Yes - rare orchid site at Hidden Farm", "Yes"),
        ("SENSITIVE", "no | ?", "yes"),
        ("Publish", "No", "No"),
        ("Status", "Do not publish", "Do not publish"),
        ("Notes", "Sensitive location, Hidden Farm", "Sensitive location"),
    ],
)
def test_a_marked_plant_loses_its_place_and_keeps_its_flag(tmp_path, privacy, header, cell, flag):
    occurrence, _ = rows = published(tmp_path, {header: cell}, privacy)
    assert not tells_the_place(rows) and "decimalLatitude" not in occurrence
    assert f"{header}: {flag}" in occurrence["informationWithheld"]
    assert json.loads(occurrence["dynamicProperties"])["columns"] == {header: flag}


@pytest.mark.parametrize("cell", ["No", "no - common", "FALSE", "0", "N/A", ""])
def test_a_plant_that_is_not_marked_has_its_exact_place_when_asked(tmp_path, cell):
    occurrence, _ = published(tmp_path, {"Sensitive location": cell}, EXACT)
    assert (occurrence["decimalLatitude"], occurrence["locality"]) == ("43.64912", "Hidden Farm")
    assert "informationWithheld" not in occurrence


def test_any_column_can_be_chosen_as_the_flag(tmp_path):
    chosen = Privacy(exact_places=True, sensitive_column="rote liste")
    assert tells_the_place(published(tmp_path, {"Rote Liste": "stark"}, EXACT))
    assert not tells_the_place(published(tmp_path, {"Rote Liste": "stark"}, chosen))
    assert tells_the_place(published(tmp_path, {"Rote Liste": "nein"}, chosen))
    with pytest.raises(OptionError, match="the plants have: Liste"):
        chosen.check(["Liste"])


@pytest.mark.parametrize(
    ("path", "columns"),
    [
        ("2024 Hidden Farm/1.jpg", {}),
        ("HIDDEN_FARM-1.jpg", {"locality": "Hidden Farm, by the gate"}),
        ("GPS_43.64912N_3.84987W.jpg", {}),
        ("Hidden Farm/1.jpg", {"locality": "", "Sensitive": "yes"}),
    ],
)
def test_ids_file_names_and_errors_do_not_tell_a_withheld_place(tmp_path, path, columns):
    error = Notice("missing_file", f"{path}: no such file")
    plant = {"plant_id": None, "leaves": (LeafOutcome(path, error=error, organ="leaf"),)}
    plant |= {"id": None, "result": None, "error": error, "observation": SEEN}
    rows = one_occurrence(tmp_path, PLACED | columns, Privacy(), **plant)
    assert not tells_the_place(rows) and "HIDDEN" not in str(rows)
    assert rows[0]["catalogNumber"] == "7"
    assert path.rpartition("/")[2] in str(one_occurrence(tmp_path, PLACED, EXACT, **plant))


def test_a_file_name_that_tells_no_place_is_published(tmp_path):
    leaves = (LeafOutcome("oaks/IMG_2024.0531.jpg"),)
    occurrence, _ = one_occurrence(tmp_path, PLACED, Privacy(), leaves=leaves, observation=SEEN)
    assert json.loads(occurrence["dynamicProperties"])["files"] == ["IMG_2024.0531.jpg"]

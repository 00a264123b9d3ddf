"""An accepted genus or family, in each format."""

import io
import json
from dataclasses import replace

import openpyxl
import pytest

from leafset.names.species import AcceptedTaxon, CommonTaxon
from leafset.results.outcome import Determination
from leafset.results.result import Candidate
from tests.leafset.exports.test_formats import (
    FAILED,
    OAK,
    STRANGER,
    csv_rows,
    exported,
    one_occurrence,
)

UNSURE = replace(
    STRANGER,
    confidence_set=(Candidate("Sorbus domestica", 0.58, "Rosaceae", taxon_id="7"),),
    common_taxon=CommonTaxon("species", "Sorbus domestica"),
)
GENUS = replace(UNSURE, accepted_taxon=AcceptedTaxon("genus", "Sorbus", 0.98))
FAMILY = replace(UNSURE, accepted_taxon=AcceptedTaxon("family", "Rosaceae", 0.96))
SPECIES = replace(UNSURE, decision="accept")


def test_spreadsheets_have_the_taxon_and_can_be_sorted_by_family_and_genus_without_one():
    outcomes = [replace(OAK, result=result) for result in (GENUS, UNSURE)]
    names = ("accepted_taxon", "accepted_taxon_rank", "top_family", "top_genus")
    assert [[row[name] for name in names] for row in csv_rows([*outcomes, FAILED])] == [
        ["Sorbus", "genus", "Rosaceae", "Sorbus"],
        ["", "", "Rosaceae", "Sorbus"],
        ["", "", "", ""],
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(exported("xlsx", outcomes))).active
    header, first, _ = sheet.values
    assert first[header.index("accepted_taxon_probability")] == 0.98
    assert sheet.auto_filter.ref == sheet.dimensions
    lines = [json.loads(line) for line in exported("jsonl", outcomes).splitlines()]
    assert [line["accepted_taxon"] for line in lines] == [vars(GENUS.accepted_taxon), None]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (SPECIES, ["Sorbus domestica", "species", "Sorbus", "7", None]),
        (GENUS, ["Sorbus", "genus", "Sorbus", None, None]),
        (FAMILY, ["Rosaceae", "family", None, None, None]),
        (UNSURE, ["Sorbus", "genus", "Sorbus", None, "cf."]),
    ],
)
def test_darwin_core_publishes_no_more_than_was_accepted(tmp_path, result, expected):
    terms = ("scientificName", "taxonRank", "genus", "taxonID", "identificationQualifier")
    for row in one_occurrence(tmp_path, {}, result=result):
        assert [row.get(term) for term in terms] == expected
        assert (row["kingdom"], row["family"]) == ("Plantae", "Rosaceae")


def test_darwin_core_gives_a_determination_its_rank(tmp_path):
    answer = Determination("Pyrus sp.", "2026-05-01")
    row, *_ = one_occurrence(tmp_path, {}, result=GENUS, determination=answer)
    assert (row["scientificName"], row["taxonRank"], row.get("genus")) == ("Pyrus", "genus", None)
    assert row["verbatimIdentification"] == "Pyrus sp."

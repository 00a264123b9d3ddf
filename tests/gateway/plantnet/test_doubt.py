from dataclasses import replace

import pytest

from leafset.names.species import AcceptedTaxon
from leafset.results.result import Candidate, Notice, OtherSpecies, Result
from leafset_gateway.plantnet.doubt import best_match, is_rejected, scores
from tests.leafset.exports.test_formats import RESULT

STRANGER = {
    "confidence_set": (Candidate("Quercus ilex", 0.01),),
    "set_probability": 0.01,
    "other_species": OtherSpecies(0.93, True),
}


def accepted(rank, name):
    return {"accepted_taxon": AcceptedTaxon(rank, name, 0.98)}


@pytest.mark.parametrize(
    ("changes", "first", "name", "rejected"),
    [
        ({}, 0.81, "Quercus ilex", False),
        ({"calibrated": False}, 0.5, "Quercus ilex", False),
        ({"warnings": (Notice("leaves_disagree", ""),)}, 0.5, "cf. Quercus ilex", False),
        ({"unlisted_species": Candidate("Olea", 0.9)}, 0.5, "cf. Quercus ilex", False),
        ({"unfamiliar": True}, 0.1, "cf. Quercus ilex", True),
        (STRANGER, 0.01, "cf. Quercus ilex", True),
        (STRANGER | accepted("genus", "Quercus"), 0.01, "Quercus sp.", False),
        (STRANGER | accepted("family", "Fagaceae"), 0.01, "Fagaceae", False),
    ],
)
def test_the_protocols_own_fields_carry_the_doubt(changes, first, name, rejected):
    result = replace(RESULT, **changes)
    assert scores(result)[0] == max(scores(result)) == first
    assert (best_match("Quercus ilex", result), is_rejected(result)) == (name, rejected)


def test_no_common_taxon_is_named_beside_a_likelier_other_species():
    stored = replace(RESULT, **STRANGER).to_dict()
    assert stored["common_taxon"] is None
    stored["common_taxon"] = {"rank": "species", "name": "Quercus ilex"}
    assert Result.from_dict(stored).common_taxon is None
    assert replace(RESULT, other_species=OtherSpecies(0.04, True)).common_taxon.name == "Quercus"

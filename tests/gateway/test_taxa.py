"""Accepted genera and families in lists, counts and the audit, on simulated relatives."""

from collections import Counter
from functools import cache

import pytest

from leafset.names.genera import family_of
from leafset.options import Options
from leafset_platform.audits.settings import change_settings
from leafset_platform.clients.lifecycle import ensure_client
from tests.gateway.test_recutting import api, batch, checklist  # noqa: F401
from tests.support.api import IDENTIFICATIONS, listed, url_of
from tests.support.audits import figures, name_blind
from tests.support.batches import BATCHES
from tests.support.simulation import Flora

# ruff: noqa: F811

GENERA = ("Sorbus", "Prunus", "Quercus", "Fagus", "Salix", "Populus", "Betula", "Alnus")


class Relatives(Flora):
    """Four species to a genus, and two genera to a family."""

    def __post_init__(self):
        super().__post_init__()
        genera, families = (self.centres[::size].repeat(size, axis=0) for size in (4, 8))
        self.centres = families + 0.5 * genera + 0.35 * self.rng.normal(size=genera.shape)

    def name(self, index):
        return f"{GENERA[index // 4]} {('alba', 'nigra', 'rubra', 'nova')[index % 4]}"


@cache
def simulated():
    """The model lacks one species of each genus."""
    flora = Relatives(species=32, plant_spread=0.5, leaf_spread=0.3)
    model = flora.fit(flora.collect([6, 6, 6, 0] * len(GENERA), leaves=2)).model
    plants = [(flora.name(at % 32), flora.plant(at % 32, 1)) for at in range(48)]
    return model, [(name, list(map(model.weigh, leaves))) for name, leaves in plants]


@pytest.fixture
def simulation(deployment):
    change_settings(deployment.database, ensure_client(deployment.database, "herbarium"), True, 1)
    return simulated()


@pytest.fixture
def options():
    return Options(confidence=0.9, unknown_share=0.2)


def taxa_of(api, **changes):
    plants = api.get(IDENTIFICATIONS, params=changes).json()["items"]
    return {plant["id"]: plant["result"]["accepted_taxon"] or {"rank": "none"} for plant in plants}


def test_filters_and_counts_follow_the_options_as_each_plants_own_taxon_does(api, batch):
    seen = Counter()
    for changes in ({}, {"unknown_share": 0}, {"unknown_share": 0.4, "max_error": 0.06}):
        taxa, record = taxa_of(api, **changes), api.get(f"{BATCHES}/{batch.id}", params=changes)
        for rank in ("species", "genus", "family", "none"):
            expected = [id for id, taxon in taxa.items() if taxon["rank"] == rank]
            assert listed(api, accepted_rank=rank, **changes) == expected
        counts = Counter(taxon["rank"] for taxon in taxa.values())
        names = ("accepted", "accepted_genus", "accepted_family")
        assert [record.json()[name] for name in names] == [
            counts[rank] for rank in ("species", "genus", "family")
        ]
        genera = {id: taxon.get("name", "").partition(" ")[0] for id, taxon in taxa.items()}
        for asked, within in (("sorbus sp.", {"Sorbus"}), ("Rosaceae", {*GENERA[:2], "Rosaceae"})):
            expected = [id for id, genus in genera.items() if genus in within]
            assert listed(api, accepted_taxon=asked, **changes) == expected
        seen += counts
    assert seen.keys() >= {"species", "genus", "family"}

    plants = api.get(IDENTIFICATIONS).json()["items"]
    firsts = {plant["id"]: plant["result"]["confidence_set"][0] for plant in plants}
    oaks = [id for id, first in firsts.items() if first["family"] == "Fagaceae"]
    assert listed(api, q="FAGACEAE") == oaks != []
    for telling in ({"q": "Fagaceae"}, {"accepted_rank": "genus"}, {"accepted_taxon": "Fagaceae"}):
        assert listed(api, blind=True, **telling) == []
    hidden = api.get(f"{BATCHES}/{batch.id}", params={"blind": True}).json()
    assert hidden["accepted_genus"] == hidden["accepted_family"] == 0


def test_namings_above_the_species_count_at_their_rank_and_wrong_genera_raise_a_warning(api):
    taxa = taxa_of(api)
    right, *wrong = [id for id, taxon in taxa.items() if taxon["rank"] == "genus"][:11]
    family = family_of(taxa[right]["name"])
    named = name_blind(api, {"id": right}, family.upper()).json()
    score = named["naming"]["score"]
    assert (score["rank"], score["covered"], score["taxon_right"]) == ("family", True, True)
    assert api.get(url_of(named)).json()["determination"]["species"] == family
    for id in wrong:
        assert name_blind(api, {"id": id}, "Carex sp.").json()["status"] == "named"

    shown = figures(api)
    assert (shown["taxon_accept_error"]["count"], shown["taxon_accept_error"]["of"]) == (10, 11)
    assert shown["audit"]["above_species"] == shown["coverage"]["of"] == 11
    assert shown["accept_error"]["of"] == shown["audited_unknown_share"]["of"] == 0
    assert shown["taxon_accept_rate"]["count"] == sum(x["rank"] != "none" for x in taxa.values())
    assert shown["findings"][-1]["promise"] == "taxon_accept_error"
    warnings = api.get("/v1/monitoring").json()["warnings"]
    assert "taxon_accept_error" in {warning["promise"] for warning in warnings}


def test_a_sheet_may_name_a_genus_or_a_family(api):
    sheet = "plant_id,species\n0,SORBUS\n1,Compositae\n2,Carex sp.\n3,Coquelicot\n"
    rows = api.post("/v1/determinations", files={"file": ("a.csv", sheet)}).json()["rows"]
    assert [(row["species"], bool(row["warning"])) for row in rows] == [
        *((name, False) for name in ("Sorbus", "Asteraceae", "Carex sp.")),
        ("Coquelicot", True),
    ]
    rowan = api.get(f"{IDENTIFICATIONS}/{rows[0]['identification_id']}").json()
    assert rowan["determination"]["in_set"]

from dataclasses import replace

import numpy as np
import pytest

from leafset.errors import OptionError
from leafset.model.file import load_model
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.options import Options
from tests.support.simulation import for_known_species
from tests.support.unknown import new_plants, trained


def within(count, model=None):
    names = tuple(species.name for species in trained().species[:count])
    return names, (model or trained()).within(Checklist("valley", names))


def test_a_held_out_plant_that_a_listed_species_beat_stays_wrong():
    _, model = within(15)
    whole, listed = model.calibration.table[1].known, model.shortlist.listed
    beaten = (whole.wrong_first & listed[whole.rivals[:, 0]])[listed[whole.species]]
    assert beaten.any() and model.shortlist.table[1].known.wrong_first[beaten].all()


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (15, Options(unknown_share=0)),
        (15, Options(confidence=0.9)),
        (15, Options(method="tree", unknown_share=0)),
        (4, Options(unknown_share=0)),
        (1, Options()),
    ],
)
def test_sets_hold_only_listed_species_and_keep_the_level(count, options):
    names, model = within(count)
    plants = [(name, leaves[:1]) for name, leaves in new_plants(True) if name in names]
    results = [model.conclude(leaves, options).result for _, leaves in plants]
    assert all(result.species and set(result.species) <= set(names) for result in results)
    assert all(x.set_probability + x.other_species.probability < 1.0001 for x in results)
    covered = [name in result.species for (name, _), result in zip(plants, results, strict=True)]
    assert np.mean(covered) > options.confidence - 0.03
    assert {(result.checklist, result.model) for result in results} == {("valley", trained().id)}


def test_the_level_and_the_error_rate_hold_with_unknown_species():
    names, model = within(15)
    options = Options(unknown_share=0.3, max_error=0.1)
    known = [(x, model.conclude(f[:1], options).result) for x, f in new_plants(True) if x in names]
    unknown = [model.conclude(f[:1], options).result for _, f in new_plants(False)]
    covered = np.mean([name in result.species for name, result in known])
    assert 0.7 * covered + 0.3 * np.mean([x.holds_other_species for x in unknown]) > 0.93
    right = 0.7 * np.mean([x.decision == "accept" and x.species[0] == name for name, x in known])
    accepted = 0.7 * np.mean([x.decision == "accept" for _, x in known])
    accepted += 0.3 * np.mean([x.decision == "accept" for x in unknown])
    assert accepted > 0.3
    assert 1 - right / accepted < 0.12


@pytest.mark.parametrize("count", [4, 15])
@pytest.mark.parametrize("tells_unknown", [True, False])
def test_a_plant_of_an_unlisted_species_is_sent_to_review_and_named(count, tells_unknown):
    names, model = within(count, None if tells_unknown else for_known_species(trained()))
    arrivals = [(x, model.conclude(f).result) for x, f in new_plants(True)[:90] if x not in names]
    named = [(x, result) for x, result in arrivals if result.unlisted_species]
    assert np.mean([result.unlisted_species.species == x for x, result in named]) > 0.9
    assert len(named) > 0.85 * len(arrivals)
    for _, result in named:
        assert (result.decision, result.holds_other_species) == ("review", tells_unknown)
        assert result.review_reasons[0].code == "unlisted_species"
        assert result.unlisted_species.species in result.review_reasons[0].message


def test_a_checklist_of_all_species_changes_nothing():
    _, model = within(30)
    for _, leaves in new_plants(True)[:10]:
        result = replace(model.conclude(leaves).result, checklist=None)
        assert result == trained().conclude(leaves).result


def test_names_are_matched_as_botanists_mean_them():
    classes = [
        "Acer campestre",
        "Acer opalus subsp. opalus",
        "Quercus",
        "Rosa canina",
        "Rosa rubra",
    ]
    classes += ["Sorbus aria", "Aria edulis", "Ulmus minor"]
    model = replace(for_known_species(trained()), species=tuple(map(Species, classes)))
    names = ("ACER CAMPESTRE L.", "Acer opalus", "Quercus ilex", "Rosa", "Sorbus aria", "Ilex x")
    synonyms = Synonyms({"Sorbus aria": "Aria edulis"})
    shortlist = model.within(Checklist("list", names), synonyms).shortlist
    assert (shortlist.species, shortlist.missing) == (tuple(classes[:-1]), ("Ilex x",))


def test_a_checklist_with_none_of_the_models_species_is_refused():
    with pytest.raises(OptionError, match=r"knows none .* Bellis perennis"):
        load_model().within(Checklist("meadow", ("Bellis perennis",)))


@pytest.mark.parametrize("listed", [True, False])
def test_a_vote_alone_is_that_of_the_conclusion(listed):
    model = within(4)[1] if listed else trained()
    plants = [leaves for _, leaves in new_plants(True)[::40]]
    plants += [leaves[:1] for leaves in plants] + [[*leaves, leaves[0]] for leaves in plants]
    votes = [model.vote(leaves) for leaves in plants]
    assert votes == [model.conclude(leaves).margins.vote for leaves in plants]
    assert (1 in votes) == listed

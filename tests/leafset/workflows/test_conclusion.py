from dataclasses import replace

import numpy as np
import pytest

from leafset.errors import OptionError
from leafset.options import DEFAULT_OPTIONS
from leafset.results.outcome import LeafOutcome, Part, PlantOutcome
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.workflows.conclusion import WeighedLeaf, account_for_failures, conclude_plant
from leafset_cli.terminal.table import table_blocks
from tests.support.unknown import new_plants, trained

LOST = WeighedLeaf(LeafOutcome("b.jpg", error=Notice("missing_file", "b.jpg: missing")), None)


def conclude(evidence, *extra, **labels):
    leaves = [WeighedLeaf(LeafOutcome("a.jpg"), leaf) for leaf in evidence]
    return conclude_plant(trained(), [*leaves, *extra], DEFAULT_OPTIONS, **labels)


@pytest.fixture(scope="module")
def sure():
    return next(each for each in new_plants(True) if not conclude(each[1]).needs_review)


@pytest.fixture(scope="module")
def stranger():
    return max(new_plants(False), key=lambda each: conclude(each[1]).margins.odds)


def test_a_label_that_the_model_lacks_fits_another_species_and_nothing_else(sure, stranger):
    name, leaves = stranger
    fits, contradicts = (conclude(each, label="Sorbus aucuparia") for each in (leaves, sure[1]))
    assert fits.name_check.status == contradicts.name_check.status == "unknown_to_model"
    assert (fits.name_check.consistent, contradicts.name_check.consistent) == (True, False)
    assert fits.needs_review
    assert name not in fits.result.species


def test_an_accepted_plant_needs_review_for_a_lost_image_or_two_labels(sure):
    two_labels = [Notice("conflicting_labels", "two")]
    for outcome in (conclude(sure[1], LOST), conclude(sure[1], about_labels=two_labels)):
        assert (outcome.result.decision, outcome.needs_review) == ("accept", True)


def test_failures_are_counted_once_and_fail_a_plant_only_if_all_leaves_do(sure):
    outcome = conclude(sure[1], LOST)
    assert account_for_failures(outcome) == outcome
    assert [warning.code for warning in outcome.result.warnings] == ["leaf_failed"]
    failed = conclude([], LOST, LOST)
    assert (failed.result, failed.error.message) == (None, "b.jpg: missing; b.jpg: missing")


def test_an_outcome_survives_json_without_its_margins(stranger):
    outcome = conclude(stranger[1], LOST, label="Sorbus aucuparia")
    assert "margins" not in outcome.to_dict()
    assert PlantOutcome.from_dict(outcome.to_dict()) == replace(outcome, margins=None)


def test_the_terminal_lists_another_species_and_shares_that_add_up(sure):
    outcomes = (conclude(leaves[:1]) for _, leaves in new_plants(False))
    doubtful = next(each for each in outcomes if 0.3 < each.result.other_species.probability < 0.8)
    text = "\n".join(block.plain for block in table_blocks([doubtful]))
    shares = [line.split()[0] for line in text.splitlines() if line.startswith("   ")]
    assert sum(float(share.strip("<%")) for share in shares) == pytest.approx(100, abs=0.5)
    for words in ("another species, which this model does not know", "review:", "leafset species"):
        assert words in text
    (accepted,) = table_blocks([conclude(sure[1])])
    assert f"accept {sure[0]}" in accepted.plain


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("unknown_share", 10, "from 0 to 0.9 (0.1 means 10%), not 10"),
        ("unknown_share", float("nan"), "not nan"),
        ("max_error", -0.1, "from 0 to 0.5"),
        ("background", "white", "one of auto, plain, cluttered, sheet, not 'white'"),
    ],
)
def test_a_bad_option_is_named_with_what_is_allowed(name, value, allowed):
    with pytest.raises(OptionError) as caught:
        DEFAULT_OPTIONS.changed(**{name: value})
    assert caught.value.code == f"invalid_{name}"
    assert allowed in caught.value.message


def page_of(leaves, left_out=()):
    parts = tuple(Part(None, None, left_out=at in left_out) for at in range(len(leaves)))
    evidence = Evidence.from_bytes(Evidence(np.empty(0), "page", parts=tuple(leaves)).to_bytes())
    return WeighedLeaf(LeafOutcome("page.jpg", parts=parts), evidence)


def test_a_page_is_its_leaves_sent_apart_and_each_has_a_set_of_its_own(sure):
    outcome = conclude([], page_of(sure[1]))
    assert outcome.result == conclude(sure[1]).result
    (page,) = outcome.leaves
    assert page.used
    assert [part.result for part in page.parts] == [conclude([x]).result for x in sure[1]]
    assert PlantOutcome.from_dict(outcome.to_dict()) == outcome


def test_one_leaf_of_another_species_on_a_page_needs_review_until_it_is_left_out(sure):
    name, leaves = sure
    same = [leaf for each, own in new_plants(True) if each == name for leaf in own]
    same = [leaf for leaf in same if conclude([leaf]).result.species == [name]][:7]
    others = (own[0] for each, own in new_plants(True) if each != name)
    other = next(leaf for leaf in others if not conclude([leaf]).needs_review)
    mixed = conclude([], page_of([other, *same]))
    assert "leaves_disagree" in {reason.code for reason in mixed.result.review_reasons}
    mended = conclude([], page_of([other, *same], left_out=[0]))
    assert mended.result == conclude(same).result
    assert [part.used for part in mended.leaves[0].parts] == [False] + [True] * 7
    assert conclude([], page_of(leaves, left_out=range(3))).error.code == "no_images"


def test_an_image_of_an_unseen_organ_says_why_it_did_not_count(sure):
    flower = WeighedLeaf(LeafOutcome("flower.jpg", organ="flower"), sure[1][1])
    leaf, flower = conclude(sure[1][:1], flower).leaves
    assert (leaf.used, leaf.unused_because) == (True, None)
    assert (flower.used, flower.unused_because.code) == (False, "unseen_organ")

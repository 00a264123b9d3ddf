import numpy as np

from leafset.model.recent_share import RECENT_PLANTS, plants_since_rise, settled_by_recent
from leafset.options import DEFAULT_OPTIONS, LONE_CALL_SHARE, Options
from tests.support.streams import half_knowing_model, stream

CALM, FLOOD = 300, 300


def replay(plants, options):
    """For each plant: the share, whether it was accepted, and whether wrongly."""
    model, votes, rows = half_knowing_model(), [], []
    for species, evidence in plants:
        conclusion = model.conclude([evidence], settled_by_recent(model, options, votes))
        votes.insert(0, conclusion.margins.vote)
        result = conclusion.result
        accepted = result.decision == "accept"
        rows.append((result.unknown_share, accepted, accepted and result.species[0] != species))
    return np.array(rows).T


def test_a_jump_in_strangers_costs_few_wrong_accepts_where_any_fixed_share_fails():
    plants = stream((CALM, 0.1), (FLOOD, 0.9))
    shares, accepted, wrong = replay(plants, DEFAULT_OPTIONS)
    assert shares[0] == LONE_CALL_SHARE
    assert np.median(shares[CALM // 2 : CALM]) < LONE_CALL_SHARE
    assert shares[CALM + 60 :].min() >= 0.6
    assert wrong[:CALM].sum() <= 0.07 * accepted[:CALM].sum()
    assert wrong[CALM:].sum() <= 4

    _, hopeful, misled = replay(plants[CALM:], Options(unknown_share=0.1))
    assert misled.sum() > 0.2 * hopeful.sum()
    _, wary, _ = replay(plants[:CALM], Options(unknown_share=0.9))
    assert accepted[:CALM].sum() > max(2 * wary.sum(), CALM / 4)


def test_the_share_falls_slowly_and_forgets_what_is_long_past():
    model = half_knowing_model()
    votes = [model.conclude([each]).margins.vote for _, each in stream((CALM, 0.1), (FLOOD, 0.9))]

    def share_after(calm):
        return settled_by_recent(model, DEFAULT_OPTIONS, votes[:calm] + votes[CALM:]).unknown_share

    assert share_after(30) >= 0.6
    assert share_after(RECENT_PLANTS) < LONE_CALL_SHARE


def test_only_a_rise_shortens_the_window():
    assert plants_since_rise([3] * 12 + [0] * 100) == 12
    assert plants_since_rise([0] * 12 + [3] * 100) == 112
    assert plants_since_rise([0.01] * 12 + [0] * 100) == 112
    assert plants_since_rise([]) == 0

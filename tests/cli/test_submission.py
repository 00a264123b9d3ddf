import pytest

from leafset_cli.client.merging import pooled_share


def test_the_parts_estimates_are_weighted_by_their_plants():
    parts = [
        {"done": 30, "estimated_unknown_share": 0.2, "unknown_share_interval": [0.1, 0.3]},
        {"done": 10, "estimated_unknown_share": 0.6, "unknown_share_interval": [0.3, 0.9]},
        {"done": 2, "estimated_unknown_share": None},
    ]
    estimate = pooled_share(parts)
    assert (estimate.share, *estimate.interval) == pytest.approx((0.3, 0.15, 0.45))
    assert pooled_share(parts[2:]) is None

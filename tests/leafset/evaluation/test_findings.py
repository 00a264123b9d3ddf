import pytest

from leafset.evaluation.comparison import Rate
from leafset.evaluation.findings import finding


@pytest.mark.parametrize(
    ("promise", "count", "of", "verdict", "words"),
    [
        ("coverage", 6, 10, "broken", "6 of 10 named plants (60%)"),
        ("coverage", 1, 2, "unclear", "too few"),
        ("coverage", 17, 20, "unclear", "too few"),
        ("coverage", 5, 5, "unclear", "56.5% to 100%"),
        ("coverage", 380, 400, "unclear", "close to"),
        ("coverage", 198, 200, "kept", "at least 95% is kept"),
        ("accept_error", 900, 10_000, "broken", "at most 5% is broken"),
        ("accept_error", 0, 100, "kept", "wrong for 0 of 100"),
    ],
)
def test_a_finding_says_no_more_than_the_plants_show(promise, count, of, verdict, words):
    found = finding(promise, Rate.counting(count, of), 0.95 if promise == "coverage" else 0.05)
    assert found.verdict == verdict
    assert words in found.message

from xml.etree import ElementTree

import pytest

from leafset.evaluation.charts import dendrogram_chart, sizes_chart
from leafset.evaluation.plot import ruled
from tests.support.simulation import simulated_model


def texts(chart):
    return {text.text: text for text in chart.findall("{*}text")}


def corners(shape):
    return [tuple(map(float, pair.split(","))) for pair in shape.get("points").split()]


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (ruled("", 0.48, 1.02, ".0%"), "50% 60% 70% 80% 90% 100%"),
        (ruled("", 0, 1.3), "0 0.5 1"),
        (ruled("", 230, 0), "0 50 100 150 200"),
        (ruled("", 0.6, 2.6, least_step=1), "1 2"),
    ],
)
def test_ticks_are_round_and_few(axis, labels):
    assert list(axis.ticks.values()) == labels.split()


def test_a_bar_stands_over_its_size_and_reaches_its_share():
    chart = ElementTree.fromstring(sizes_chart([1, 1, 1, 20, 30], "ranked"))
    labels, bars = texts(chart), map(corners, chart.findall("{*}polygon"))
    for bar, size, share in zip(bars, ["1", "15+"], ["60%", "40%"], strict=True):
        (left, bottom), (_, top), (right, _), _ = bar
        assert (left + right) / 2 == pytest.approx(float(labels[size].get("x")), abs=0.1)
        assert (bottom, top) == (float(labels["0%"].get("y")), float(labels[share].get("y")))


def test_each_branch_of_the_dendrogram_holds_neighbouring_names():
    model = simulated_model()
    chart = ElementTree.fromstring(dendrogram_chart(model))
    heights = [float(texts(chart)[species.name].get("y")) for species in model.species]
    rows = [sorted(heights).index(height) for height in heights]
    for node, fork in enumerate(chart.findall("{*}polyline"), len(rows)):
        members = model.hierarchy.members(node)
        own = sorted(rows[species] for species in members)
        assert own == list(range(own[0], own[0] + len(own)))
        lines = [heights[species] for species in members]
        assert all(min(lines) <= y <= max(lines) for _, y in corners(fork))
    assert node == model.hierarchy.root

"""The report's charts, each as the bytes of an SVG image."""

from collections import Counter
from collections.abc import Mapping, Sequence

from leafset.evaluation.metrics import Metrics
from leafset.evaluation.plot import GREY, Axis, Plot, Point, ruled
from leafset.evaluation.unknown import Acceptance
from leafset.model.model import Model
from leafset.options import Method
from leafset.wording import percent

Curves = Mapping[Method, Mapping[float, Metrics]]

_COLOURS: dict[Method, str] = {"ranked": "#2f6b3a", "tree": "#b4661e"}
# The two lines often coincide, and must both show.
_DASHES: dict[Method, str] = {"ranked": "none", "tree": "2 3"}
_DOTS: dict[Method, float] = {"ranked": 4, "tree": 2.5}
_LARGEST_SIZE_SHOWN = 15
_LONGEST_NAME = 60
_LEVELS = ruled("Level asked for", 0.48, 1.02, ".0%")


def coverage_chart(curves: Curves) -> bytes:
    bands = {method: _band(curve) for method, curve in curves.items()}
    lowest = min([0.5, *(share for band in bands.values() for _, share in band)])
    plot = Plot(_LEVELS, _shares("Sets that hold the truth", lowest - 0.02, 1.02))
    plot.line([(0.5, 0.5), (1, 1)], GREY, "6 4")
    for method, curve in curves.items():
        plot.area(bands[method], _COLOURS[method], opacity=0.15)
        _line(plot, method, [(level, point.open_coverage or 0) for level, point in curve.items()])
    plot.legend([("as promised", GREY, "6 4"), *_legend(curves)])
    return plot.svg()


def size_by_level_chart(curves: Curves) -> bytes:
    lines = {method: _mean_sizes(curve) for method, curve in curves.items()}
    plot = Plot(_LEVELS, _sizes_axis([point for line in lines.values() for point in line]))
    for method, line in lines.items():
        _line(plot, method, line)
    plot.legend(_legend(curves), at_top=True)
    return plot.svg()


def acceptance_chart(curve: Sequence[Acceptance]) -> bytes:
    points = [(point.accept_error or 0, point.accept_rate) for point in curve]
    widest = max(0.05, 1.15 * max(error for error, _ in points))
    plot = Plot(_shares("Wrong among the accepted", 0, widest), _shares("Answers accepted", 0, 1.1))
    _line(plot, "ranked", points)
    # Where several allowances give one point, the strictest names it.
    for place, point in dict(zip(points[::-1], curve[::-1], strict=True)).items():
        plot.label(place, percent(point.max_error))
    return plot.svg()


def sizes_chart(sizes: Sequence[int], method: Method) -> bytes:
    counts = Counter(min(size, _LARGEST_SIZE_SHOWN) for size in sizes)
    largest = max(5, *counts)
    labels: dict[float, str] = {
        size: f"{size}+" if size == _LARGEST_SIZE_SHOWN else str(size)
        for size in range(1, largest + 1)
    }
    plot = Plot(
        Axis("Species in the set", 0.4, largest + 0.6, labels),
        _shares("Share of sets", 0, 1.05 * max(counts.values()) / len(sizes)),
    )
    for size, count in counts.items():
        left, right, share = size - 0.4, size + 0.4, count / len(sizes)
        plot.area([(left, 0), (left, share), (right, share), (right, 0)], _COLOURS[method])
    return plot.svg()


def size_by_leaves_chart(curve: Mapping[int, Metrics], method: Method) -> bytes:
    line = _mean_sizes(curve)
    plot = Plot(
        ruled("Leaves of the plant", 0.6, max(curve) + 0.6, least_step=1), _sizes_axis(line)
    )
    _line(plot, method, line)
    for count, point in curve.items():
        plot.label((count, point.mean_size or 0), f"{point.coverage:.0%}")
    return plot.svg()


def dendrogram_chart(model: Model) -> bytes:
    tree, count = model.hierarchy, len(model.species)
    names = [species.name[:_LONGEST_NAME] for species in model.species]
    plot = Plot(
        ruled("Ward distance", 1.05 * max(tree.heights, default=0) or 1, 0),
        Axis("", count, -1, {}),
        size=(560, 18 * (count + 1)),
        margins=(15, 20 + 8 * max(map(len, names))),
    )
    # By their paths from the root, so that no branches cross.
    order = sorted(range(count), key=lambda species: tree.path_to_root(species)[::-1])
    places: dict[int, Point] = {species: (0, row) for row, species in enumerate(order)}
    for species in order:
        plot.name(places[species], names[species])
    for node, (children, height) in enumerate(zip(tree.merges, tree.heights, strict=True), count):
        one, other = (places[child] for child in children)
        plot.line([one, (height, one[1]), (height, other[1]), other], _COLOURS["ranked"])
        places[node] = (height, (one[1] + other[1]) / 2)
    return plot.svg()


def _shares(title: str, start: float, end: float) -> Axis:
    return ruled(title, start, end, ".0%", least_step=0.01)


def _band(curve: Mapping[float, Metrics]) -> list[Point]:
    """Around the intervals: along their lower ends, and back along the upper."""
    ends = [(at, both) for at, point in curve.items() if (both := point.open_coverage_interval)]
    return [(at, low) for at, (low, _) in ends] + [(at, high) for at, (_, high) in ends[::-1]]


def _mean_sizes(curve: Mapping[float, Metrics] | Mapping[int, Metrics]) -> list[Point]:
    return [(at, point.mean_size) for at, point in curve.items() if point.mean_size is not None]


def _sizes_axis(points: Sequence[Point]) -> Axis:
    return ruled("Mean species in a set", 0, 1.3 * max([1, *(size for _, size in points)]))


def _line(plot: Plot, method: Method, points: Sequence[Point]) -> None:
    plot.line(points, _COLOURS[method], _DASHES[method])
    plot.dots(points, _COLOURS[method], _DOTS[method])


def _legend(curves: Curves) -> list[tuple[str, str, str]]:
    return [(method, _COLOURS[method], _DASHES[method]) for method in curves]

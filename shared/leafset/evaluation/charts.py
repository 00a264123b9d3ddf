"""The report's charts, each as the bytes of an SVG image."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.cluster.hierarchy import dendrogram

from leafset.evaluation.metrics import Metrics
from leafset.evaluation.unknown import Acceptance
from leafset.model.model import Model
from leafset.options import Method
from leafset.wording import percent

_COLOURS: dict[Method, str] = {"ranked": "#2f6b3a", "tree": "#b4661e"}
# The two lines often coincide, and must both show.
_STROKES: dict[Method, str] = {"ranked": "o-", "tree": "x:"}
_GREY = "#667066"
_LARGEST_SIZE_SHOWN = 15


def coverage_chart(curves: Mapping[Method, Mapping[float, Metrics]]) -> bytes:
    with _chart("Level asked for", "Sets that hold the truth") as (axes, svg):
        axes.plot([0.5, 1], [0.5, 1], "--", color=_GREY, linewidth=1, label="as promised")
        for method, curve in curves.items():
            low, high = np.array([point.open_coverage_interval for point in curve.values()]).T
            axes.fill_between(list(curve), low, high, color=_COLOURS[method], alpha=0.15, lw=0)
            _line(axes, method, {level: point.open_coverage for level, point in curve.items()})
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.legend(loc="lower right", frameon=False)
    return svg.getvalue()


def size_by_level_chart(curves: Mapping[Method, Mapping[float, Metrics]]) -> bytes:
    with _chart("Level asked for", "Mean species in a set") as (axes, svg):
        for method, curve in curves.items():
            _line(axes, method, {level: point.mean_size for level, point in curve.items()})
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.set_ylim(0, axes.dataLim.ymax * 1.3)
        axes.legend(loc="upper left", frameon=False)
    return svg.getvalue()


def acceptance_chart(curve: Sequence[Acceptance]) -> bytes:
    with _chart("Wrong among the accepted", "Answers accepted") as (axes, svg):
        points = [(point.accept_error or 0, point.accept_rate) for point in curve]
        axes.plot(*zip(*points, strict=True), "o-", color=_COLOURS["ranked"], ms=5, clip_on=False)
        # Where several allowances give one point, the strictest names it.
        for place, point in dict(zip(points[::-1], curve[::-1], strict=True)).items():
            _label(axes, percent(point.max_error), place)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.set(xlim=(0, max(0.05, axes.dataLim.xmax * 1.15)), ylim=(0, 1.1))
    return svg.getvalue()


def sizes_chart(sizes: Sequence[int], method: Method) -> bytes:
    counts = Counter(min(size, _LARGEST_SIZE_SHOWN) for size in sizes)
    shown = range(1, max(5, *counts) + 1)
    labels = [f"{size}+" if size == _LARGEST_SIZE_SHOWN else str(size) for size in shown]
    with _chart("Species in the set", "Share of sets") as (axes, svg):
        shares = [counts[size] / len(sizes) for size in shown]
        axes.bar(shown, shares, tick_label=labels, color=_COLOURS[method])
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return svg.getvalue()


def size_by_leaves_chart(curve: Mapping[int, Metrics], method: Method) -> bytes:
    with _chart("Leaves of the plant", "Mean species in a set") as (axes, svg):
        _line(axes, method, {count: point.mean_size for count, point in curve.items()})
        for count, point in curve.items():
            _label(axes, f"{point.coverage:.0%}", (count, point.mean_size or 0))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(x=0.1)
        axes.set_ylim(0, axes.dataLim.ymax * 1.2)
    return svg.getvalue()


def dendrogram_chart(model: Model) -> bytes:
    tree, count = model.hierarchy, len(model.species)
    sizes = [len(tree.members(node)) for node in range(count, 2 * count - 1)]
    with _chart("Ward distance", "", size=(9, 0.8 + 0.19 * count)) as (axes, svg):
        dendrogram(
            np.column_stack([tree.merges, tree.heights, sizes]).astype(float),
            labels=[species.name[:60] for species in model.species],
            orientation="left",
            link_color_func=lambda _: _COLOURS["ranked"],
            leaf_font_size=10,
            ax=axes,
        )
        axes.grid(False)
        axes.spines["left"].set_visible(False)
        for label in axes.get_yticklabels():
            label.set_fontstyle("italic")
    return svg.getvalue()


def _label(axes: Axes, text: str, place: tuple[float, float]) -> None:
    axes.annotate(text, place, xytext=(4, 8), textcoords="offset points", color=_GREY)


def _line(axes: Axes, method: Method, points: Mapping[float, float | None]) -> None:
    heights = np.array(list(points.values()), float)
    axes.plot(list(points), heights, _STROKES[method], color=_COLOURS[method], ms=5, label=method)


@contextmanager
def _chart(
    across: str, up: str, size: tuple[float, float] = (4.8, 3.4)
) -> Iterator[tuple[Axes, io.BytesIO]]:
    """Axes to draw on, and the file that holds them once the block ends."""
    # Names are plain text even with a $ in them, and the browser draws them, in any script.
    style = matplotlib.rc_context(
        {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "leafset"}
    )
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure, svg = Figure(size, layout="constrained"), io.BytesIO()
        axes = figure.add_subplot(xlabel=across, ylabel=up, axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e4e8e1")
        yield axes, svg
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))

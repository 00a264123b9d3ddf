"""From a collection's leaves to a model's evidence about each."""

from collections.abc import Iterator, Sequence

from leafset.datasets.collection import Leaf
from leafset.errors import ImageError
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.features.leaf import Doubts, LeafFeatures, always
from leafset.features.spec import ExtractorSpec
from leafset.model.model import Model
from leafset.observations.observation import Organ
from leafset.options import Background
from leafset.results.outcome import LeafOutcome
from leafset.results.result import Notice
from leafset.workflows.conclusion import WeighedLeaf
from leafset.workflows.progress import Progress, quietly, tracked


def extract_leaves(
    spec: ExtractorSpec,
    leaves: Sequence[Leaf],
    background: Background = "auto",
    *,
    cached: bool = False,
    doubts: Doubts = always,
    progress: Progress = quietly,
) -> Iterator[LeafFeatures | ImageError]:
    sources = (LeafSource(leaf.path, leaf.read, leaf.marks, leaf.size) for leaf in leaves)
    extracted = extract_many(spec, sources, background=background, cached=cached, doubts=doubts)
    return tracked(extracted, "Reading leaves", len(leaves), progress)


def weigh(
    model: Model, path: str, seen: LeafFeatures | ImageError, organ: Organ | None = None
) -> WeighedLeaf:
    if isinstance(seen, ImageError):
        error = Notice(seen.code, seen.message)
        return WeighedLeaf(LeafOutcome(path, error=error, organ=organ), None)
    return WeighedLeaf(LeafOutcome.of(path, seen, organ), model.weigh(seen))

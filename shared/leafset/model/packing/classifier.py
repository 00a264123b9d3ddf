"""The engine as named arrays. A cascade has two."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafset.features.leaf import Framing
from leafset.features.spec import ExtractorSpec
from leafset.model.packing.tensors import Tensors, checked, require
from leafset.scoring.cascade import SecondLook
from leafset.scoring.classifier import CUES, Classifier
from leafset.scoring.embedding import Contrast, Embedding, FrameGuess, NodeScorer
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.network import GaussianNetwork

_SECOND = "second."


def pack_classifier(classifier: Classifier) -> Tensors:
    arrays: dict[str, NDArray[Any] | None] = {
        "embedding.centres": classifier.embedding.centres,
        "embedding.axes": classifier.embedding.axes,
        "hierarchy.merges": classifier.hierarchy.merges,
        "hierarchy.heights": classifier.hierarchy.heights,
        "scorer.weights": classifier.scorer.weights,
        "scorer.biases": classifier.scorer.biases,
        "network.means": classifier.network.means,
        "network.deviations": classifier.network.deviations,
        "network.correlations": classifier.network.correlations,
        "centroids": classifier.centroids,
        "seen": classifier.seen,
    }
    if guess := classifier.embedding.guess:
        arrays["guess.reduce"], arrays["guess.expand"] = guess.reduce, guess.expand
    if classifier.contrast:
        arrays["contrast.stretch"] = classifier.contrast.stretch
        arrays["contrast.means"] = classifier.contrast.means
    return {name: array for name, array in arrays.items() if array is not None}


def pack_second_look(look: SecondLook) -> Tensors:
    own = {"blend": look.blend, "sure_from": np.array([look.sure_from], np.float64)}
    return {
        _SECOND + name: array for name, array in (pack_classifier(look.classifier) | own).items()
    }


def unpack_second_look(tensors: Tensors, species: int, spec: ExtractorSpec) -> SecondLook:
    own = {
        name.removeprefix(_SECOND): tensors[name] for name in tensors if name.startswith(_SECOND)
    }
    added, (sure_from,) = spec.second_dimensions, checked(own, "sure_from", 1)
    require(0 < sure_from <= 1 and "contrast.means" in own)
    encoded = (spec.encoder_dimensions or 0) + added
    return SecondLook(
        unpack_classifier(own, species, spec.dimensions + added, encoded),
        checked(own, "blend", len(Framing), len(CUES) + 1),
        float(sure_from),
    )


def unpack_classifier(
    tensors: Tensors, species: int, dimensions: int, encoded: int | None
) -> Classifier:
    """`encoded` of the `dimensions` are an encoder's."""
    nodes = 2 * species - 2
    merges = checked(tensors, "hierarchy.merges", species - 1, 2, kind="i")
    require(np.array_equal(np.sort(merges, axis=None), np.arange(nodes)))
    require(np.all(merges.max(axis=1) < np.arange(species, nodes + 1)))
    hierarchy = Hierarchy(merges, checked(tensors, "hierarchy.heights", species - 1))

    embedding = _embedding(tensors, dimensions, encoded)
    embedded = dimensions if embedding.axes is None else embedding.axes.shape[1]
    contrast = None
    if "contrast.means" in tensors:
        stretch = checked(tensors, "contrast.stretch", embedded)
        contrast = Contrast(stretch, checked(tensors, "contrast.means", species, embedded))

    deviations = checked(tensors, "network.deviations", None, nodes)
    correlations = checked(tensors, "network.correlations", len(deviations), nodes)
    require(len(deviations) in (1, species))
    require(np.all(deviations > 0) and np.all(np.abs(correlations) < 1))
    means = checked(tensors, "network.means", species, nodes)
    return Classifier(
        embedding=embedding,
        hierarchy=hierarchy,
        scorer=NodeScorer(
            checked(tensors, "scorer.weights", embedded, nodes),
            checked(tensors, "scorer.biases", nodes),
        ),
        network=GaussianNetwork(hierarchy.scored_parents, means, deviations, correlations),
        centroids=checked(tensors, "centroids", species, dimensions),
        seen=checked(tensors, "seen", 2, species, kind="b"),
        contrast=contrast,
    )


def _embedding(tensors: Tensors, dimensions: int, encoded: int | None) -> Embedding:
    centres = tensors["embedding.centres"]
    require(centres.shape == (len(Framing), dimensions) and centres.dtype.kind == "f")
    # The frames are unknown to a model that was trained on cluttered photos alone.
    frames_unknown = np.isnan(centres[:, encoded:]).all()
    require(np.isfinite(centres[:, : encoded if frames_unknown else None]).all())
    axes = guess = None
    if "embedding.axes" in tensors:
        axes = checked(tensors, "embedding.axes", dimensions, None)
    if "guess.reduce" in tensors:
        reduce = checked(tensors, "guess.reduce", encoded, None)
        frames = dimensions - len(reduce)
        guess = FrameGuess(reduce, checked(tensors, "guess.expand", reduce.shape[1], frames))
    return Embedding(centres, encoded, axes, guess)

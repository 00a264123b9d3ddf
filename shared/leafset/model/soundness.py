"""Whether the parts of a model fit each other. Their types are checked as they are read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafset.calibration.sets import ALWAYS_COVERED
from leafset.calibration.table import Group
from leafset.features.leaf import Framing
from leafset.model.carried import UNTAGGED, CarriedSample
from leafset.model.model import Model
from leafset.model.places import CELLS, NO_CELL, Sightings
from leafset.observations.observation import ORGANS
from leafset.scoring.classifier import FAMILIARITY_MEASURES, Classifier
from leafset.scoring.cues import Blend
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.names import ENGINE_CUES, NAME_CUES, NamedClassifier
from leafset.scoring.novelty import PLANT_SIGNS

_Checks = Iterator[bool | np.bool_]


def is_sound(model: Model) -> bool:
    """May raise ValueError or LookupError in place of False."""
    return all(_model(model))


def _model(model: Model) -> _Checks:
    names, spec, scorer = [each.name for each in model.species], model.spec, model.scorer
    species, table, width = len(names), model.calibration.table, spec.dimensions
    yield len(set(names)) == species > 1 and all(name.strip() for name in names)
    if isinstance(scorer.classifier, NamedClassifier):
        yield bool(spec.towers)
        yield from _named(scorer.classifier, scorer.blend, species, width)
    else:
        yield from _classifier(scorer.classifier, scorer.blend, species, width)
        yield NAME_CUES.isdisjoint(scorer.blend.weights)
    yield "first_look" not in scorer.blend.weights
    yield scorer.familiar_above.shape == (len(Framing), len(FAMILIARITY_MEASURES))
    yield bool(scorer.second_look) == bool(spec.second_encoder)
    if look := scorer.second_look:
        yield from _classifier(look.classifier, look.blend, species, width + spec.second_dimensions)
    if (means := scorer.organs.means) is not None:
        yield means.ndim == 2 and len(means) == len(scorer.organs.seen) and means.shape[1] <= width
    yield tuple(table) == LEAF_GROUPS[: len(table)]
    yield bool(scorer.detector) == bool(model.calibration.unknown_species)
    if detector := scorer.detector:
        yield all(own.shape == (2,) for own in detector.leaf_weights.values())
        yield all(own.shape == (len(PLANT_SIGNS),) for own in detector.plant_weights.values())
        yield tuple(detector.plant_weights) == LEAF_GROUPS[1 : 1 + len(detector.plant_weights)]
    for group in table.values():
        yield from _group(group, species)
    yield all(own.ndim == 3 and own.shape[2] == 2 for own in model.outlines.values())
    if model.places:
        yield from _sightings(model.places.cells, species, range(CELLS))
        yield from _sightings(model.places.months, species, range(1, 13))
    if model.sample:
        yield from _sample(model.sample, species, width + spec.second_dimensions)


def _named(classifier: NamedClassifier, blend: Blend, species: int, width: int) -> _Checks:
    names, own = classifier.names, classifier.photographed
    yield from _tree(classifier.hierarchy, species)
    yield names.species.shape == (species, width) and names.listed.shape == (species,)
    yield all(x.shape[1:] == (width,) and len(x) for x in (names.wider_flora, names.non_plants))
    yield own.species.shape == own.plants.shape == own.name_fits.shape == (len(own.directions),)
    yield own.centre.shape == own.directions.shape[1:] == (width,) and not classifier.lacking
    yield _within(own.species, range(species)) and np.all(own.plants > 0)
    if own.engine:
        yield from _classifier(own.engine, blend, len(own.species), width)
    yield blend.weights.keys() == NAME_CUES.union(ENGINE_CUES if own.engine else ())
    yield {weights.shape for weights in blend.weights.values()} == {(len(Framing),)}


def _tree(tree: Hierarchy, species: int) -> _Checks:
    nodes = 2 * species - 2
    yield tree.merges.shape == (species - 1, 2) and tree.heights.shape == (species - 1,)
    yield np.array_equal(np.sort(tree.merges, axis=None), np.arange(nodes))
    yield np.all(tree.merges.max(axis=1) < np.arange(species, nodes + 1))


def _classifier(classifier: Classifier, blend: Blend, species: int, width: int) -> _Checks:
    tree, embedding, network = classifier.hierarchy, classifier.embedding, classifier.network
    nodes, encoded = 2 * species - 2, embedding.encoder_dimensions
    yield from _tree(tree, species)
    yield np.array_equal(network.parents, tree.scored_parents)
    yield network.means.shape == (species, nodes)
    yield network.correlations.shape == network.deviations.shape in ((1, nodes), (species, nodes))
    yield np.all(network.deviations > 0) and np.all(np.abs(network.correlations) < 1)
    yield embedding.centres.shape == (len(Framing), width)
    # The frames are unknown to a model that was trained on cluttered photos alone.
    frames_unknown = np.isnan(embedding.centres[:, encoded:]).all()
    yield np.isfinite(embedding.centres[:, : encoded if frames_unknown else None]).all()
    axes = len(classifier.svms.weights)
    yield axes == width if embedding.axes is None else embedding.axes.shape == (width, axes)
    yield classifier.svms.weights.shape == (axes, *classifier.svms.biases.shape) == (axes, nodes)
    yield classifier.centroids.shape == (species, width) and classifier.seen.shape == (2, species)
    if guess := embedding.guess:
        yield guess.reduce.shape == (encoded, len(guess.expand))
        yield guess.expand.shape[1:] == (width - len(guess.reduce),)
    if contrast := classifier.contrast:
        yield contrast.means.shape == (species, *contrast.stretch.shape) == (species, axes)
    yield bool(contrast) or "contrast" not in blend.weights
    yield {own.shape for own in blend.weights.values()} == {(len(Framing),)}


def _group(group: Group, species: int) -> _Checks:
    yield bool(group.unknown) == bool(group.unknown_species)
    for rows in filter(None, (group.known, group.unknown)):
        columns = {name: getattr(rows, name) for name in rows.__dataclass_fields__}
        rivals = [columns.pop(name) for name in ("rivals", "rival_log_probabilities")]
        yield {each.shape for each in columns.values()} == {rivals[0].shape[:-1]}
        yield rivals[0].shape == rivals[1].shape and _within(rows.rivals, range(species))
        yield len(rows.weights) > 0 and np.all(rows.weights > 0) and np.all(rows.promised >= 0)
        yield np.all(np.minimum(rows.ranked, rows.tree) >= ALWAYS_COVERED)
        yield not group.unknown or (rows.plants > 0 and rows.rivals.size > 0)
    if group.unknown:
        yield _within(group.known.species, range(species)) and group.known.promised.any()


def _sightings(seen: Sightings, species: int, bins: range) -> _Checks:
    yield seen.species.shape == seen.bins.shape == seen.plants.shape == (len(seen.bins),)
    yield seen.species_count == species and np.all(seen.plants > 0)
    yield _within(seen.species, range(species)) and _within(seen.bins, bins)


def _sample(sample: CarriedSample, species: int, width: int) -> _Checks:
    allowed = {
        "label": range(species),
        "plant": range(len(sample.notes)),
        "framing": range(len(Framing)),
        "organ": range(UNTAGGED, len(ORGANS)),
        "cell": range(NO_CELL, CELLS),
        "month": range(13),
    }
    yield len(sample.notes) > 0 and all(_within(sample.notes[x], allowed[x]) for x in allowed)
    yield sample.grid.shape == (2, width) and np.all(sample.grid[1] > 0)


def _within(values: NDArray[Any], allowed: range) -> bool:
    return bool(np.all((values >= allowed.start) & (values < allowed.stop)))

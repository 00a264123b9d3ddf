"""Learning which organs the training images show, and how far to trust each."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from leafset.arrays import Floats, Ints, log_normalise
from leafset.features.leaf import Framing
from leafset.model.carried import UNTAGGED, LeafNotes
from leafset.observations.observation import ORGANS
from leafset.scoring.organs import Organs, SeenOrgan
from leafset.scoring.scorer import Scores
from leafset.training.calibrate import is_tried
from leafset.training.sample import Sample

_WEIGHT_BOUNDS = (0.1, 2.0)
# How many plants' worth of evidence speaks for a weight of 1.
_PULL = 4.0


def organs_seen(sample: Sample, notes: LeafNotes) -> Organs:
    tags = notes["organ"].copy()
    photos = (tags == UNTAGGED) & (sample.framings == Framing.CLUTTERED)
    untagged_photos = bool(photos.any()) and is_tried(photos, sample.plant_shares)
    leaf, sheet = ORGANS.index("leaf"), ORGANS.index("sheet")
    tags[sample.framings == Framing.PRESSED] = sheet
    if not untagged_photos and np.all(np.isin(tags, [UNTAGGED, leaf, sheet])):
        # Scans without tags are of leaves, unless they are a few sheets that were not recognised.
        scans = tags == UNTAGGED
        if not np.any(tags == sheet) or (scans.any() and is_tried(scans, sample.plant_shares)):
            tags[scans] = leaf
    kinds = np.unique(tags[tags != UNTAGGED]).tolist()
    seen = {ORGANS[kind]: SeenOrgan(len(np.unique(sample.plants[tags == kind]))) for kind in kinds}
    if len(kinds) < 2:
        return Organs(seen, untagged_photos)
    vectors = sample.vectors[:, : sample.encoder_dimensions]
    means = [vectors[tags == kind].mean(axis=0) for kind in kinds]
    return Organs(seen, untagged_photos, np.array(means, np.float32))


def weighted_organs(organs: Organs, sample: Sample, blind: Scores) -> Organs:
    """From held-out leaves and their scores."""
    if len(organs.seen) < 2:
        return organs
    shares, seen = sample.held_out_shares, {}
    for name, organ in organs.seen.items():
        own = blind.organs == name
        weight = _best_weight(blind.log_probabilities[own], sample.labels[own], shares[own])
        # A plant's leaves share its weight, but here a single photo speaks for the whole plant.
        plants = np.unique(sample.plants[own])
        tried = is_tried(np.isin(sample.plants, plants), shares)
        seen[name] = replace(organ, weight=weight, tried=tried)
    return replace(organs, seen=seen)


def _best_weight(log_probabilities: Floats, labels: Ints, shares: Floats) -> float:
    """The one under which an organ's probabilities are true, so that they can be multiplied."""

    def misfit(weight: float) -> float:
        truth = log_normalise(weight * log_probabilities)[np.arange(len(labels)), labels]
        return float(_PULL * (weight - 1) ** 2 / 2 - shares @ truth)

    return round(float(minimize_scalar(misfit, bounds=_WEIGHT_BOUNDS).x), 3)

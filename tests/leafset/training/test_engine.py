import math
from dataclasses import replace

import numpy as np
import pytest

from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.features.leaf import Framing
from leafset.scoring.embedding import Embedding
from leafset.training.embedding import fit_frame_guess, framing_centres
from leafset.training.engine import fit_network, ward_hierarchy
from leafset.training.recipes.paper import dedicated_features
from leafset.training.sample import NEVER_HELD_OUT, Sample, folds_by_plant


def sample_of(labels, plants=None, vectors=None, framings=None):
    count = len(labels)
    return Sample(
        np.zeros((count, 1)) if vectors is None else vectors,
        np.zeros(count, int) if framings is None else framings,
        np.asarray(labels),
        np.arange(count) if plants is None else np.asarray(plants),
        max(labels) + 1,
    )


def test_ward_joins_look_alikes_first():
    tree = ward_hierarchy(np.array([[0.0], [10], [1], [12]]))
    assert [list(tree.members(node)) for node in (4, 5, 6)] == [[0, 2], [1, 3], [0, 1, 2, 3]]


def test_the_network_recovers_means_deviations_and_correlations():
    rng = np.random.default_rng(0)
    tree = ward_hierarchy(np.array([[0.0], [1], [9]]))
    labels = np.arange(9000) % 3
    scores = rng.normal(size=(9000, 4))
    scores[:, 0] = 0.6 * scores[:, 3] + 0.8 * scores[:, 0]
    scores = scores * (1 + labels[:, None]) + 5 * labels[:, None]

    own = fit_network(tree, sample_of(labels), scores, prior=0)
    np.testing.assert_allclose(own.means[:, 0], [0, 5, 10], atol=0.2)
    np.testing.assert_allclose(own.deviations[:, 0], [1, 2, 3], rtol=0.05)
    np.testing.assert_allclose(own.correlations, [[0.6, 0, 0, 0]] * 3, atol=0.05)
    shared = fit_network(tree, sample_of(labels), scores, prior=math.inf)
    np.testing.assert_allclose(shared.deviations, [[math.sqrt(14 / 3)] * 4], rtol=0.05)
    floored = fit_network(tree, sample_of(labels), scores, prior=0, floor=1)
    assert floored.deviations[0, 0] == pytest.approx(shared.deviations[0, 0])


def test_folds_keep_plants_whole_and_leave_every_species_something_to_learn_from():
    plants = np.repeat(np.arange(12), 3)
    labels = np.repeat([0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2], 3)
    folds = folds_by_plant(sample_of(labels, plants), 6, np.random.default_rng(0))
    assert all(len(set(folds[plants == plant])) == 1 for plant in range(12))
    assert set(folds[labels == 0]) == {NEVER_HELD_OUT}
    assert all(set(labels[folds != fold]) == {0, 1, 2} for fold in range(6))


def test_a_framing_that_one_species_alone_has_is_not_centred_away():
    labels = np.array([0, 0, 0, 1, 1])
    sample = sample_of(labels, vectors=np.eye(2)[labels], framings=labels * Framing.CLUTTERED)
    np.testing.assert_allclose(framing_centres(sample), [[0.6, 0.4]] * 4)


def test_frames_that_a_leaf_lacks_are_guessed_from_leaves_like_it():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4
    species = rng.normal(size=(4, DINOV2_SMALL.dimensions + 60))
    vectors = species[labels] + 0.1 * rng.normal(size=(200, species.shape[1]))
    vectors[:4, DINOV2_SMALL.dimensions :] = np.nan
    sample = replace(sample_of(labels, vectors=vectors), encoder_dimensions=DINOV2_SMALL.dimensions)
    centres = framing_centres(sample)
    embedding = Embedding(
        centres, sample.encoder_dimensions, guess=fit_frame_guess(sample, centres)
    )
    centred = embedding.centre(vectors[:8], sample.framings[:8])[:, DINOV2_SMALL.dimensions :]
    assert np.corrcoef(centred[:4].ravel(), centred[4:].ravel())[0, 1] > 0.98


def test_each_node_gets_the_features_that_part_it_from_the_rest():
    rng = np.random.default_rng(0)
    inside = rng.random((300, 2)) < 0.3
    vectors = rng.normal(size=(300, 10))
    vectors[:, [4, 7]] += 2 * inside
    assert np.argwhere(dedicated_features(vectors, inside, 0.1)).tolist() == [[4, 0], [7, 1]]

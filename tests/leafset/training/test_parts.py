import numpy as np

from leafset.scoring.parts import PART_CUES
from leafset.training.parts import fit_parts
from leafset.training.sample import Sample

LABELS = np.arange(300) % 3


def scores(vectors, encoded=8):
    sample = Sample(vectors, np.zeros(300, int), LABELS, np.arange(300), 3, encoded)
    return {name: part.scores(vectors) for name, part in fit_parts(sample, vectors).items()}


def test_each_cue_reads_its_own_part_of_the_features():
    vectors = np.random.default_rng(0).normal(size=(300, 12)).astype(np.float32)
    # Only the second half of the encoder's features tells the species.
    vectors[:, 4:7] += 8 * (np.eye(3)[LABELS] - 1 / 3)
    right = {name: np.mean(own.argmax(axis=1) == LABELS) for name, own in scores(vectors).items()}
    assert right.keys() == PART_CUES
    assert right["encoder"] > 0.95 and max(right["class_token"], right["frames"]) < 0.5


def test_frames_that_no_leaf_has_say_nothing():
    vectors = np.random.default_rng(0).normal(size=(300, 12)).astype(np.float32)
    vectors[:, 8:] = 0
    assert not scores(vectors)["frames"].any()
    assert scores(vectors, encoded=12) == {}

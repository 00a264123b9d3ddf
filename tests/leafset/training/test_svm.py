import multiprocessing

import numpy as np
from sklearn.svm import LinearSVC

from leafset.training.svm import fit_svms

RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(200, 10)).astype(np.float32) / 3
INSIDE = VECTORS[:, :3] + RNG.normal(size=(200, 3)) / 4 > [0, 0.3, 0.6]
COSTS = RNG.uniform(0.5, 2, 200)


def liblinear(vectors, inside):
    svm = LinearSVC(tol=1e-8).fit(vectors, inside, sample_weight=COSTS)
    return svm.decision_function(vectors)


def test_each_column_is_the_svm_that_liblinear_finds():
    weights, biases = fit_svms(VECTORS, INSIDE, COSTS)
    expected = [liblinear(VECTORS, inside) for inside in INSIDE.T]
    np.testing.assert_allclose(VECTORS @ weights + biases, np.transpose(expected), atol=0.05)


def test_a_node_uses_only_its_selected_features():
    selected = np.arange(10)[:, None] % 3 == np.arange(3)
    weights, biases = fit_svms(VECTORS, INSIDE, COSTS, selected)
    assert not weights[~selected].any()
    expected = liblinear(VECTORS[:, selected[:, 1]], INSIDE[:, 1])
    np.testing.assert_allclose(VECTORS @ weights[:, 1] + biases[1], expected, atol=0.05)


def test_a_forked_child_can_fit_after_its_parent_has():
    problem = np.eye(4), np.eye(4, dtype=bool), np.ones(4)
    expected, _ = fit_svms(*problem)
    with multiprocessing.get_context("fork").Pool(1) as child:
        weights, _ = child.apply_async(fit_svms, problem).get(timeout=60)
    np.testing.assert_allclose(weights, expected)

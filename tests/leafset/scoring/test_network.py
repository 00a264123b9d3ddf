import numpy as np
import pytest
from scipy.stats import multivariate_normal, multivariate_t

from leafset.scoring.embedding import NodeScorer
from leafset.scoring.network import GaussianNetwork
from leafset.training.engine import ward_hierarchy

SPECIES = 6
NODES = 2 * SPECIES - 2


def random_network(rows):
    rng = np.random.default_rng(1)
    parents = ward_hierarchy(rng.normal(size=(SPECIES, 3))).scored_parents
    correlations = rng.uniform(-0.9, 0.9, (rows, NODES)) * (parents != np.arange(NODES))
    means, deviations = rng.normal(size=(SPECIES, NODES)), rng.uniform(0.3, 2, (rows, NODES))
    network = GaussianNetwork(parents, means, deviations, correlations)
    scorer = NodeScorer(rng.normal(size=(4, NODES)), rng.normal(size=NODES))
    leaves = rng.normal(size=(5, 4))
    scores = scorer.scores(leaves)
    return network, scores, network.mahalanobis_form(scorer).distances(leaves, scores)


def covariance(network, species):
    """On a tree, two nodes' correlation is the product of the correlations between them."""
    row = species % len(network.deviations)
    correlation = np.eye(NODES)
    for node in reversed(range(NODES)):
        inherited = network.correlations[row, node] * correlation[network.parents[node], node + 1 :]
        correlation[node, node + 1 :] = correlation[node + 1 :, node] = inherited
    return correlation * np.outer(network.deviations[row], network.deviations[row])


@pytest.mark.parametrize("rows", [SPECIES, 1], ids=["per species", "shared"])
def test_the_network_is_a_multivariate_normal(rows):
    network, scores, distances = random_network(rows)
    expected = [
        multivariate_normal(network.means[species], covariance(network, species)).logpdf(scores)
        for species in range(SPECIES)
    ]
    np.testing.assert_allclose(network.log_likelihood(distances), np.transpose(expected))


def test_heavy_tails_are_a_multivariate_t_up_to_a_constant():
    network, scores, distances = random_network(SPECIES)
    expected = [
        multivariate_t(network.means[species], covariance(network, species), df=7).logpdf(scores)
        for species in range(SPECIES)
    ]
    difference = network.heavy_tailed_log_likelihood(distances, 7) - np.transpose(expected)
    assert np.ptp(difference) < 1e-8

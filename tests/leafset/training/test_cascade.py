"""On simulated features, where the second encoder sees a plant with less noise than the first."""

from dataclasses import replace

import numpy as np
import pytest

from leafset.features.leaf import LeafFeatures
from leafset.features.spec import CASCADE
from leafset.options import Options
from leafset.training.fit import fit_model
from tests.support.simulation import Flora

SPEC = replace(CASCADE, dimensions=32)
KNOWN_ONLY = Options(confidence=0.9, unknown_share=0)


class TwiceSeenFlora(Flora):
    def plant(self, index, leaves):
        closer = 3 * self.centres[index] + 4.5 * self.rng.normal(size=self.dimensions)
        return [
            replace(leaf, second_vector=closer.astype(np.float32))
            for leaf in super().plant(index, leaves)
        ]


def first_alone(leaf):
    return LeafFeatures(leaf.vector, leaf.background)


@pytest.fixture(scope="module")
def flora():
    return TwiceSeenFlora(species=24, dimensions=32, plant_spread=1.6)


@pytest.fixture(scope="module")
def collection(flora):
    return flora.collect([8] * 21 + [0] * 3, leaves=1)


@pytest.fixture(scope="module")
def cascade(collection):
    return fit_model(collection, SPEC, {}).model


@pytest.fixture(scope="module")
def new_leaves(flora, collection):
    """An eighth are of species that the model lacks."""
    return [(flora.name(at), *flora.plant(at, 1)) for at in np.arange(720) % flora.species]


def answers(model, leaves, options):
    """As in use: only a leaf in doubt has the second encoder's features."""
    first = [(name, leaf, first_alone(leaf)) for name, leaf in leaves]
    seen = ((name, leaf if model.in_doubt(alone) else alone) for name, leaf, alone in first)
    return [(name, model.conclude([model.weigh(leaf)], options).result) for name, leaf in seen]


def known(model, leaves):
    names = {species.name for species in model.species}
    return [(name, leaf) for name, leaf in leaves if name in names]


def test_the_level_holds_with_shorter_sets(flora, collection, cascade, new_leaves):
    plain = flora.fit(replace(collection, features=list(map(first_alone, collection.features))))
    short, long = (
        answers(model, known(cascade, new_leaves), KNOWN_ONLY) for model in (cascade, plain.model)
    )
    assert 0.875 <= np.mean([name in result.species for name, result in short]) <= 0.97
    assert sum(len(x.species) for _, x in short) < 0.75 * sum(len(x.species) for _, x in long)


def test_a_second_encoder_that_sees_only_noise_does_little_harm(flora, collection, new_leaves):
    rng = np.random.default_rng(0)

    def blinded(leaf):
        return replace(leaf, second_vector=40 * rng.normal(size=32).astype(np.float32))

    def top1(spec, seen):
        model = fit_model(
            replace(collection, features=list(map(seen, collection.features))), spec, {}
        ).model
        leaves = known(model, new_leaves)
        firsts = [model.conclude([model.weigh(seen(leaf))]).result.species[0] for _, leaf in leaves]
        return np.mean([name == first for (name, _), first in zip(leaves, firsts, strict=True)])

    assert top1(SPEC, blinded) > top1(SPEC.stages[0], first_alone) - 0.03


def test_both_promises_hold_among_unknown_species(cascade, new_leaves):
    names = {species.name for species in cascade.species}
    options = Options(confidence=0.9, unknown_share=0.125, max_error=0.1)
    results = answers(cascade, new_leaves, options)
    covered = [
        name in result.species if name in names else result.other_species.in_set
        for name, result in results
    ]
    wrong = [name != result.species[0] for name, result in results if result.decision == "accept"]
    assert np.mean(covered) >= 0.875
    assert len(wrong) > 200 and np.mean(wrong) <= 0.12


def test_the_second_encoder_has_a_say_only_on_leaves_in_doubt(cascade, new_leaves):
    leaves = [leaf for _, leaf in new_leaves[:100]]
    doubted = [bool(cascade.in_doubt(first_alone(leaf))) for leaf in leaves]
    changed = [
        cascade.weigh(leaf).to_bytes() != cascade.weigh(first_alone(leaf)).to_bytes()
        for leaf in leaves
    ]
    assert changed == doubted and 10 < sum(doubted) < 90


def test_a_cascade_is_extended_without_its_images(flora, cascade, new_leaves):
    added = flora.collect([0] * 21 + [8] * 3, leaves=1)
    extended = fit_model(added, SPEC, {}, base=cascade).model
    assert len(extended.species) == 24
    right = [
        name == result.species[0] for name, result in answers(extended, new_leaves, KNOWN_ONLY)
    ]
    assert np.mean(right) > 0.8


def test_a_cascade_with_nothing_to_hold_out_still_answers(flora):
    few = flora.collect([1, 1] + [0] * 22, leaves=1)
    model = fit_model(few, SPEC, {}).model
    ((name, result),) = answers(model, [(few.labels[0], few.features[0])], KNOWN_ONLY)
    assert (result.species[0], result.calibrated) == (name, False)

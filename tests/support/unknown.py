"""A simulated model that knows a tenth of its flora, and new plants of both kinds."""

from functools import cache

import numpy as np

from tests.support.simulation import Flora

KNOWN = 30


def flora(**changes):
    return Flora(**{"species": 10 * KNOWN, "dimensions": 24, "plant_spread": 0.65} | changes)


@cache
def trained():
    known = flora()
    return known.fit(known.collect([7] * KNOWN + [0] * 9 * KNOWN, leaves=3)).model


@cache
def new_plants(known):
    """600 of known species or 300 of unknown ones, each a name and the evidence of three leaves."""
    source, model = flora(), trained()
    source.rng = np.random.default_rng(1 + known)
    species = np.arange(600) % KNOWN if known else KNOWN + np.arange(300) % (9 * KNOWN)
    return [(source.name(i), list(map(model.weigh, source.plant(i, 3)))) for i in species]

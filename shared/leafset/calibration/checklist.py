"""The held-out table as it would be had a checklist been given.

A row keeps its likeliest species, so it can be judged again among the listed ones.
"""

from dataclasses import replace

import numpy as np

from leafset.arrays import Flags, Floats, rows_of
from leafset.calibration.sets import ALWAYS_COVERED
from leafset.calibration.table import Group, Rows, Table
from leafset.options import Options
from leafset.scoring.fusion import leaf_group
from leafset.scoring.novelty import NOVELTY_LIMIT

# A threshold of their own is steady enough if this many listed plants may lie beyond it.
_PLANTS_BEYOND = 3
_LEAST_MASS = 1e-30


def among_listed(table: Table, listed: Flags) -> Table:
    """The listed species' rows and the unknown ones. It holds for `ranked` sets alone."""
    return {
        size: Group(
            _known_among(rows_of(group.known, listed[group.known.species]), listed),
            _among(group.unknown, listed, np.full(len(group.unknown.weights), -np.inf))[0],
            group.unknown_species,
        )
        for size, group in table.items()
        if group.unknown and not listed.all() and listed[group.known.species].any()
    }


def is_enough(table: Table, leaves: int, options: Options) -> bool:
    """Whether a table from `among_listed` supports thresholds of its own."""
    group = table.get(leaf_group(leaves))
    if group is None or options.method != "ranked":
        return False
    return (1 - options.confidence) * group.known.plants >= _PLANTS_BEYOND


def novelty_among(novelties: Floats | float, masses: Floats | float, listed: Flags) -> Floats:
    """The log odds of "another species", given the listed species' share of the posterior.

    It is now one that the model lacks, or one that the checklist does.
    """
    share = listed.mean()
    # Unlisted species are never taken to be commoner than listed ones, nor than unknown ones.
    unlisted = min(1 - share, 0.5)
    other = (1 - unlisted) * np.exp(novelties) + unlisted * np.maximum(1 - masses, 0) / (1 - share)
    odds: Floats = np.log(other * share / np.maximum(masses, _LEAST_MASS))
    return odds.clip(-NOVELTY_LIMIT, NOVELTY_LIMIT)


def _known_among(known: Rows, listed: Flags) -> Rows:
    log_truth = np.log(known.true_probabilities)
    judged, log_masses, best_rival = _among(known, listed, log_truth)
    # Scores were eased, which must not lift the truth over a listed species that beat it.
    beaten = known.wrong_first & listed[known.rivals[:, 0]]
    is_first = (log_truth >= best_rival) & ~beaten
    scores = np.where(is_first, ALWAYS_COVERED, known.offsets + log_masses - log_truth)
    return replace(judged, ranked=scores)


def _among(rows: Rows, listed: Flags, log_truth: Floats) -> tuple[Rows, Floats, Floats]:
    """Also gives the log of the listed species' mass, and the likeliest listed rival's."""
    log_rivals = rows.rival_log_probabilities.astype(np.float64)
    rivals, truth = np.exp(log_rivals), np.exp(log_truth, dtype=np.float64)
    # The species that were not kept share the rest, and none has more than the last that was.
    rest = np.clip(1 - truth - rivals.sum(axis=1), 0, rivals[:, -1] * len(listed)) * listed.mean()
    is_listed = listed[rows.rivals]
    masses = np.maximum(truth + (rivals * is_listed).sum(axis=1) + rest, _LEAST_MASS)
    best_rival = np.where(is_listed, log_rivals, log_rivals[:, -1:]).max(axis=1)
    first = np.minimum(np.maximum(log_truth, best_rival) - np.log(masses), 0)
    judged = replace(
        rows,
        novelties=novelty_among(rows.novelties, masses, listed),
        first=first,
        rival_log_probabilities=np.where(is_listed, log_rivals - np.log(masses)[:, None], -np.inf),
    )
    return judged, np.log(masses), best_rival

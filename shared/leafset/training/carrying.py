"""What passes from a model to the next: a sample of its leaves, and names, pictures and credits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafset.arrays import Ints
from leafset.model.carried import CarriedSample, encoded, grid_for
from leafset.model.model import Model
from leafset.model.places import NO_CELL
from leafset.model.sources import tallied
from leafset.names.common_names import merged
from leafset.names.species import Species
from leafset.training.places import rare_leaves
from leafset.training.pool import Base, Pool

_MOST_LEAVES_PER_SPECIES = 200

_OF_THE_NAME = ("authorship", "taxon_id", "gbif_id", "col_id")


def carried_sample(pool: Pool, base: Base | None, settings: int | None) -> CarriedSample:
    # Every plant's first leaf goes before any plant's second.
    turns = ranks_within(pool.notes["plant"], np.arange(len(pool.notes)))
    kept = ranks_within(pool.notes["label"], turns) < _MOST_LEAVES_PER_SPECIES
    notes, vectors = pool.notes[kept], pool.vectors[kept]
    notes["plant"] = np.unique(notes["plant"], return_inverse=True)[1]
    notes["cell"][rare_leaves(notes)] = NO_CELL
    fitted_on, grid = pool.notes["image_key"], grid_for(vectors)
    if base and base.model.sample:
        earlier = base.model.sample
        fitted_on = np.concatenate(
            [fitted_on, np.setdiff1d(earlier.fitted_on, base.forgotten_keys)]
        )
        # The base's grid rounds its own leaves no further, unless it is too coarse or too fine.
        fits = np.abs(np.log2(earlier.grid[1] / grid[1])) < 1
        grid = np.where(fits, earlier.grid, grid)
    return CarriedSample(notes, grid, encoded(vectors, grid), np.unique(fitted_on), settings)


def ranks_within(groups: Ints, priorities: Ints) -> Ints:
    """Each entry's place within its group, from 0."""
    order = np.lexsort((priorities, groups))
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def inherit(model: Model, base: Base) -> Model:
    """With the base's pictures, outlines and credits."""
    earlier = _by_new_name(base)
    pictures, credits = dict(model.pictures), dict(model.picture_credits)
    outlines = dict(model.outlines)
    for species in model.species:
        known = earlier.get(species.name)
        drawn = base.model.outlines.get(known.name) if known else None
        if drawn is not None and len(drawn) >= len(outlines.get(species.name, ())):
            outlines[species.name] = drawn
        if known and (shown := base.model.pictures.get(known.name)):
            pictures[species.name] = shown
            credits[species.name] = base.model.picture_credits.get(known.name, ())
    own = model.credit if model.credit not in base.model.credit else ""
    return replace(
        model,
        credit="; ".join(filter(None, [base.model.credit, own])),
        pictures=pictures,
        outlines=outlines,
        picture_credits={name: own for name, own in credits.items() if any(own)},
        sources=tallied([*base.model.sources, *model.sources]),
    )


def inherited_species(species: Sequence[Species], base: Base) -> tuple[Species, ...]:
    """The new data fill the gaps in what the base knew of a species, and overrule nothing."""
    earlier = _by_new_name(base)
    return tuple(with_gaps_filled(each, earlier.get(each.name)) for each in species)


def _by_new_name(base: Base) -> dict[str, Species]:
    return {base.name_of(species.name): species for species in reversed(base.model.species)}


def with_gaps_filled(species: Species, known: Species | None) -> Species:
    """With what is `known` of it, and its own details only where that is silent."""
    if known is None:
        return species
    # Under another name, the old name's authors and ids no longer apply.
    kept = ("family", "common_name", *(_OF_THE_NAME if known.name == species.name else ()))
    filled = {name: getattr(known, name) or getattr(species, name) for name in kept}
    return replace(species, **filled, common_names=merged(known.common_names, species.common_names))

"""What an extended model keeps of its base besides the leaves: names, pictures and credits."""

from dataclasses import replace

from leafset.model.model import Model
from leafset.model.sources import tallied
from leafset.names.species import Species
from leafset.training.pool import Base

_OF_THE_NAME = ("authorship", "taxon_id", "gbif_id")


def inherit(model: Model, base: Base) -> Model:
    """The new data fill the gaps in what the base knew of a species, and overrule nothing."""
    earlier = {base.name_of(species.name): species for species in reversed(base.model.species)}
    pictures, credits = dict(model.pictures), dict(model.picture_credits)
    for species in model.species:
        known = earlier.get(species.name)
        if known and (shown := base.model.pictures.get(known.name)):
            pictures[species.name] = shown
            credits[species.name] = base.model.picture_credits.get(known.name, ())
    own = model.credit if model.credit not in base.model.credit else ""
    return replace(
        model,
        species=tuple(_merged(each, earlier.get(each.name)) for each in model.species),
        credit="; ".join(filter(None, [base.model.credit, own])),
        pictures=pictures,
        picture_credits={name: own for name, own in credits.items() if any(own)},
        sources=tallied([*base.model.sources, *model.sources]),
    )


def _merged(species: Species, known: Species | None) -> Species:
    if known is None:
        return species
    # Under another name, the old name's authors and ids no longer apply.
    kept = ("family", "common_name", *(_OF_THE_NAME if known.name == species.name else ()))
    return replace(
        species, **{name: getattr(known, name) or getattr(species, name) for name in kept}
    )

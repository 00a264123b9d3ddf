"""A checklist's species among a model's, with a calibration of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from leafset.arrays import Flags
from leafset.calibration.checklist import among_listed
from leafset.calibration.table import Table
from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.names.parsing import NameIndex, Synonyms, parse_name, without_lower_ranks
from leafset.names.species import Species
from leafset.wording import listed as in_words


@dataclass(frozen=True, eq=False)
class Shortlist:
    name: str
    listed: Flags
    """For each of the model's species."""
    species: tuple[str, ...]
    """The names of those that are listed."""
    missing: tuple[str, ...]
    """The checklist's names that the model lacks."""
    table: Table
    """The held-out table among them. Where it is not enough, unlisted species only drop out."""


def shortlist_for(
    checklist: Checklist,
    species: Sequence[Species],
    table: Table,
    synonyms: Synonyms | None,
) -> Shortlist:
    names = [each.name for each in species]
    listed, missing = _matched(checklist.names, names, synonyms)
    if not listed.any():
        raise OptionError(
            "checklist_without_species",
            f"the model knows none of the species on the checklist {checklist.name}, such as "
            f"{in_words(missing, 3)}; use another checklist or model",
        )
    table = among_listed(table, listed)
    return Shortlist(checklist.name, listed, tuple(compress(names, listed)), missing, table)


def _matched(
    names: Sequence[str], species: Sequence[str], synonyms: Synonyms | None
) -> tuple[Flags, tuple[str, ...]]:
    """A name stands for the model's synonyms and varieties of it. A genus, for its species."""
    accepted, index = (synonyms or Synonyms()).accepted, NameIndex(species, synonyms)
    under: dict[str, list[int]] = {}
    for position, known in enumerate(species):
        name = accepted(known)
        for taxon in {name.canonical, without_lower_ranks(name.canonical), name.genus}:
            under.setdefault(parse_name(taxon).key, []).append(position)
    listed, missing = np.zeros(len(species), np.bool_), []
    for text in names:
        name = accepted(text)
        # A model may have a whole genus as one class.
        found = index.find(text) or index.find(name.genus)
        meant = [*under.get(name.key, ()), *([species.index(found)] if found else ())]
        listed[meant] = True
        if not meant:
            missing.append(text)
    return listed, tuple(missing)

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
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver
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
    """The checklist's names that the model lacks. The service keeps only the first at hand."""
    missing_count: int
    table: Table
    """The held-out table among them. Where it is not enough, unlisted species only drop out."""


def shortlist_for(
    checklist: Checklist,
    species: Sequence[Species],
    table: Table,
    synonyms: Synonyms | None,
) -> Shortlist:
    names = [each.name for each in species]
    resolver = Resolver(species, synonyms)
    meant = [resolver.classes_of(text) for text in checklist.names]
    found = set().union(*meant)
    listed = np.array([name in found for name in names])
    missing = checklist.missing(list(compress(checklist.names, meant)))
    if not listed.any():
        raise OptionError(
            "checklist_without_species",
            f"the model knows none of the species on the checklist {checklist.name}, such as "
            f"{in_words(missing, 3)}; use another checklist or model",
        )
    table = among_listed(table, listed)
    known = tuple(compress(names, listed))
    return Shortlist(checklist.name, listed, known, missing, len(missing), table)

"""A checklist's species among a model's, with a calibration of their own.

Held-out queries keep their likeliest species, so they can be judged again as if the checklist had
been given for them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from leafset.arrays import Flags, Floats
from leafset.calibration.guarantees import HeldOutGroup, OpenSet, Queries
from leafset.calibration.sets import ALWAYS_COVERED
from leafset.calibration.table import leaf_group
from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.names.parsing import NameIndex, Synonyms, parse_name, without_lower_ranks
from leafset.names.species import Species
from leafset.options import Options
from leafset.scoring.novelty import NOVELTY_LIMIT
from leafset.wording import listed as in_words

# A threshold of their own is steady enough if this many listed plants may lie beyond it.
_PLANTS_BEYOND = 3
_LEAST_MASS = 1e-30


@dataclass(frozen=True, eq=False)
class Shortlist:
    name: str
    listed: Flags
    """For each of the model's species."""
    species: tuple[str, ...]
    """The names of those that are listed."""
    missing: tuple[str, ...]
    """The checklist's names that the model lacks."""
    groups: Mapping[int, HeldOutGroup] = field(default_factory=dict)
    """The listed species' held-out plants and the unknown ones, judged among the listed."""

    def group(self, leaves: int, options: Options) -> HeldOutGroup | None:
        """None where the model's own thresholds must do, and unlisted species only drop out."""
        group = self.groups.get(leaf_group(leaves))
        if group is None or options.method != "ranked":
            return None
        return group if (1 - options.confidence) * group.known.plants >= _PLANTS_BEYOND else None


def shortlist_for(
    checklist: Checklist,
    species: Sequence[Species],
    open_set: OpenSet | None,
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
    groups = {
        leaves: _judged_again(group, listed)
        for leaves, group in (open_set.groups if open_set and not listed.all() else {}).items()
        if listed[group.species].any()
    }
    return Shortlist(checklist.name, listed, tuple(compress(names, listed)), missing, groups)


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


def _judged_again(group: HeldOutGroup, listed: Flags) -> HeldOutGroup:
    kept = listed[group.species]
    known, scores = group.known.subset(kept), group.scores["ranked"][kept]
    log_truth = np.where(scores == ALWAYS_COVERED, known.first, known.offsets - scores)
    known, log_masses, best_rival = _among(known, listed, log_truth)
    # Scores were eased, which must not lift the truth over a listed species that beat it.
    beaten = (scores != ALWAYS_COVERED) & listed[known.rivals[:, 0]]
    is_first = (log_truth >= best_rival) & ~beaten
    scores = np.where(is_first, ALWAYS_COVERED, known.offsets + log_masses - log_truth)
    unknown, *_ = _among(group.unknown, listed, np.full(len(group.unknown.weights), -np.inf))
    return HeldOutGroup(
        known=known,
        species=group.species[kept],
        promised=group.promised[kept],
        scores={"ranked": scores},
        unknown=unknown,
        unknown_species=group.unknown_species,
    )


def _among(queries: Queries, listed: Flags, log_truth: Floats) -> tuple[Queries, Floats, Floats]:
    """Also gives the log of the listed species' mass, and the likeliest listed rival's."""
    log_rivals = queries.rival_log_probabilities.astype(np.float64)
    rivals, truth = np.exp(log_rivals), np.exp(log_truth, dtype=np.float64)
    # The species that were not kept share the rest, and none has more than the last that was.
    rest = np.clip(1 - truth - rivals.sum(axis=1), 0, rivals[:, -1] * len(listed)) * listed.mean()
    is_listed = listed[queries.rivals]
    masses = np.maximum(truth + (rivals * is_listed).sum(axis=1) + rest, _LEAST_MASS)
    best_rival = np.where(is_listed, log_rivals, log_rivals[:, -1:]).max(axis=1)
    first = np.minimum(np.maximum(log_truth, best_rival) - np.log(masses), 0)
    judged = replace(
        queries, novelties=novelty_among(queries.novelties, masses, listed), first=first
    )
    return judged, np.log(masses), best_rival

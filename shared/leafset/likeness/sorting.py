"""A collection's groups with their suggested names, and how far each label can be trusted."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np

from leafset.arrays import Floats, Ints, unit_length
from leafset.likeness.groups import find_groups, nearest_groups, typicality
from leafset.likeness.labels import Taxa, borne_out, strangeness
from leafset.likeness.space import rows_by_owner, spread, sums
from leafset.names.resolver import Resolver
from leafset.results.outcome import PlantOutcome

Source = Literal["determinations", "labels", "model"]

# What a tenfold less probable label counts for, in cosines.
_MODEL_WEIGHT = 0.1
_LEAST_PROBABILITY = 1e-3
_CONTRADICTED_BELOW = 0.05


@dataclass(frozen=True, slots=True)
class Names:
    """What is said of one plant. It is small, so that a whole collection's fit in memory."""

    label: str | None = None
    determined: str | None = None
    first_species: str | None = None
    """The model's likeliest, unless "another species" is likelier."""
    first_probability: float = 0
    accepted: str | None = None
    """The accepted taxon, of any rank."""
    label_probability: float | None = None
    """None if the model does not know the label."""

    @classmethod
    def of(cls, plant: PlantOutcome) -> "Names":
        result, check = plant.result, plant.name_check
        first = result.confidence_set[0] if result and not result.is_likelier_other else None
        return cls(
            label=check.label if check else plant.label,
            determined=plant.determination.species if plant.determination else None,
            first_species=first.species if first else None,
            first_probability=first.probability if first else 0,
            accepted=result.accepted_taxon.name if result and result.accepted_taxon else None,
            label_probability=check.probability if check else None,
        )

    @property
    def doubt(self) -> float:
        """The model's, from -1 for a sure label to 2. It is 0 for a probability of a tenth.

        Against a label that it does not know, it has only its belief in another name.
        """
        if self.label_probability is None:
            return self.first_probability
        return -math.log10(max(self.label_probability, _LEAST_PROBABILITY)) - 1

    @property
    def is_doubted(self) -> bool:
        """The model knows the label, and finds it unlikely."""
        return self.label_probability is not None and self.label_probability < _CONTRADICTED_BELOW

    @property
    def is_contradicted(self) -> bool:
        """The model also accepts another name. A whole group may be mislabelled."""
        return self.accepted is not None and self.is_doubted


@dataclass(frozen=True)
class Suggestion:
    name: str
    source: Source
    plants: int
    """How many of the group's plants have this name from that source."""


@dataclass(frozen=True)
class Group:
    number: int
    """From 1, for the largest."""
    members: tuple[int, ...]
    """Positions among the plants. The first is the typical one, and the last the most doubtful."""
    suggestion: Suggestion | None


@dataclass(frozen=True, slots=True)
class Placing:
    """Where one plant stands."""

    group: int
    group_rank: int
    """1 is the group's typical member."""
    label_rank: int | None = None
    """1 is the most suspect label. None without a label."""
    label_fits_group: bool = False
    """The other plants of its group bear its label out, so it needs no review."""

    def applied(self, plant: PlantOutcome, suggestion: Suggestion | None = None) -> PlantOutcome:
        check = plant.name_check
        return replace(
            plant,
            name_check=check and replace(check, fits_group=self.label_fits_group),
            group=self.group,
            group_rank=self.group_rank,
            group_name=suggestion.name if suggestion else None,
            label_rank=self.label_rank,
        )


@dataclass(frozen=True)
class Sorting:
    groups: tuple[Group, ...]
    placings: tuple[Placing, ...]
    """One for each plant, in order."""


def sort_plants(
    vectors: Floats,
    names: Sequence[Names],
    resolver: Resolver,
    kept: Sequence[int | None] | None = None,
) -> Sorting:
    """`vectors` has each plant's `plant_vector`. Labels have no say in the groups.

    `kept` are group numbers that are to stay. A plant without one joins the nearest group.
    """
    if not names:
        return Sorting((), ())
    points = spread(vectors)
    numbers = _completed(points, kept) if kept and any(kept) else find_groups(points)
    owners = np.unique(numbers, return_inverse=True)[1]
    labels = _judge_labels(points, owners, names, resolver)
    typical = typicality(points, owners)
    groups, placings = [], {}
    for rows in rows_by_owner(owners):
        members = tuple(rows[np.argsort(-typical[rows], kind="stable")].tolist())
        number = int(numbers[members[0]])
        groups.append(Group(number, members, suggest([names[at] for at in members], resolver)))
        for rank, at in enumerate(members, start=1):
            placings[at] = Placing(number, rank, *labels.get(at, (None, False)))
    return Sorting(tuple(groups), tuple(placings[at] for at in range(len(names))))


def suggest(members: Sequence[Names], resolver: Resolver) -> Suggestion | None:
    """Needs no vectors, so it can be asked again after each determination."""
    said: dict[Source, Counter[str | None]] = {
        "determinations": Counter(own.determined for own in members),
        "labels": Counter(own.label for own in members),
    }
    for source, given in said.items():
        votes: Counter[str] = Counter()
        for text, plants in given.items():
            if text and not (name := resolver.accepted(text)).placeholder:
                votes[name.canonical] += plants
        if votes:
            ((commonest, plants),) = votes.most_common(1)
            return Suggestion(commonest, source, plants)
    return _by_the_model(members)


def _by_the_model(members: Sequence[Names]) -> Suggestion | None:
    """A species that has over half of the belief, or else a taxon accepted for most members."""
    species: dict[str, list[float]] = defaultdict(list)
    taxa: dict[str, list[float]] = defaultdict(list)
    for own in members:
        if own.first_species:
            species[own.first_species].append(own.first_probability)
        if own.accepted:
            taxa[own.accepted].append(1)
    for name, beliefs in chain(species.items(), taxa.items()):
        if sum(beliefs) > len(members) / 2:
            return Suggestion(name, "model", len(beliefs))
    return None


def _completed(points: Floats, kept: Sequence[int | None]) -> Ints:
    numbers = np.array([number or 0 for number in kept])
    if (new := numbers == 0).any():
        given, owners = np.unique(numbers[~new], return_inverse=True)
        numbers[new] = given[nearest_groups(points[new], unit_length(sums(points[~new], owners)))]
    return numbers


def _judge_labels(
    points: Floats, owners: Ints, names: Sequence[Names], resolver: Resolver
) -> dict[int, tuple[int, bool]]:
    """By the position of each labelled plant: its label's rank, and whether that fits its group."""
    if not (labelled := [at for at, own in enumerate(names) if own.label]):
        return {}
    texts: dict[str, int] = {}
    chosen = np.array([texts.setdefault(names[at].label or "", len(texts)) for at in labelled])
    meanings = list(map(resolver.resolve, texts))
    taxa = Taxa.of(meanings, chosen)
    strange = strangeness(points[labelled], taxa)
    doubt = np.array([names[at].doubt for at in labelled])
    is_name = np.array([each.rank is not None for each in meanings])[chosen]
    suspicion = np.where(is_name, strange + _MODEL_WEIGHT * doubt, -np.inf)
    ranks = np.argsort(np.argsort(-suspicion, kind="stable")) + 1
    is_sure = is_name & np.array([not each.name.qualifier for each in meanings])[chosen]
    # One other label does not outweigh the model's doubt.
    witnesses = np.array([1 + names[at].is_doubted for at in labelled])
    fits = is_sure & (strange < 0) & borne_out(taxa, owners[labelled], witnesses)
    fits &= np.array([not names[at].is_contradicted for at in labelled])
    return dict(zip(labelled, zip(ranks.tolist(), fits.tolist(), strict=True), strict=True))

"""A collection's groups with their suggested names, and how far each label can be trusted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from leafset.arrays import Floats
from leafset.likeness.groups import find_groups
from leafset.likeness.labels import strangeness
from leafset.names.resolver import Resolver
from leafset.results.outcome import PlantOutcome

Source = Literal["determinations", "labels", "model"]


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


def sort_plants(vectors: Floats, names: Sequence[Names], resolver: Resolver) -> Sorting:
    """`vectors` has each plant's `plant_vector`, in half or single precision.

    Only labels are ranked, so a determination changes nothing but its group's suggestion.
    """
    if not names:
        return Sorting((), ())
    vectors = np.asarray(vectors, np.float32)
    labelled = [at for at, own in enumerate(names) if own.label]
    keys = {at: resolver.accepted(names[at].label or "").key for at in labelled}
    ranks = {}
    if labelled:
        codes = np.unique(list(keys.values()), return_inverse=True)[1]
        order = np.argsort(-strangeness(vectors[labelled], codes), kind="stable")
        ranks = {labelled[at]: rank for rank, at in enumerate(order, 1)}
    groups, placings = [], {}
    for number, found in enumerate(find_groups(vectors), 1):
        members = tuple(found.tolist())
        groups.append(Group(number, members, suggest([names[at] for at in members], resolver)))
        votes = Counter(keys[at] for at in members if at in keys)
        for rank, at in enumerate(members, 1):
            fits = at in keys and votes[keys[at]] > max(2, votes.total() / 2)
            placings[at] = Placing(number, rank, ranks.get(at), fits)
    return Sorting(tuple(groups), tuple(placings[at] for at in range(len(names))))


def suggest(members: Sequence[Names], resolver: Resolver) -> Suggestion | None:
    """Needs no vectors, so it can be asked again after each determination."""
    said: dict[Source, list[str | None]] = {
        "determinations": [own.determined for own in members],
        "labels": [own.label for own in members],
        "model": [own.first_species for own in members],
    }
    for source, given in said.items():
        if votes := Counter(resolver.accepted(name).canonical for name in given if name):
            name, plants = votes.most_common(1)[0]
            return Suggestion(name, source, plants)
    return None

"""What a model holds, and the cut-offs that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from leafset.arrays import Flags, Ints
from leafset.calibration import checklist as listing
from leafset.calibration.acceptance import lone_share
from leafset.calibration.guarantees import (
    Cutoffs,
    cutoffs,
    mixed_group,
    share_for_acceptance,
    strengths,
)
from leafset.calibration.table import Calibration, Table
from leafset.calibration.taxa import Lineage, TaxonRule, taxon_rule
from leafset.features.spec import ExtractorSpec
from leafset.model.carried import CarriedSample
from leafset.model.places import Places
from leafset.model.shortlist import Shortlist
from leafset.model.sources import Source
from leafset.names.species import (
    Species,
    with_families,
)
from leafset.options import Options
from leafset.scoring.fusion import Posterior
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.names import NamedClassifier, Names
from leafset.scoring.organs import Organs
from leafset.scoring.scorer import Scorer
from leafset.serialising import Blob

_NOT_STORED = Field(exclude=True)


@dataclass(frozen=True, eq=False, repr=False)
class ModelContents:
    """The file follows from these fields. One that is added needs a default, for older files."""

    spec: ExtractorSpec
    species: tuple[Species, ...]
    scorer: Scorer
    calibration: Calibration
    description: str = ""
    credit: str = ""
    pictures: Mapping[str, tuple[Blob, ...]] = field(default_factory=dict)
    picture_credits: Mapping[str, tuple[Source | None, ...]] = field(default_factory=dict)
    """For each of `pictures`, where it has one."""
    outlines: Mapping[str, Ints] = field(default_factory=dict)
    """Typical leaves by species, apex up: (k, P, 2) points, with x and y from -127 to 127."""
    sources: tuple[Source, ...] = ()
    places: Places | None = None
    sample: CarriedSample | None = None
    shown_families: tuple[str, ...] = ()
    """The species that got their family only by enriching, which must change no answer."""
    is_enriched_starter: bool = False
    id: Annotated[str, _NOT_STORED] = ""
    """A hash of its file."""
    is_starter: Annotated[bool, _NOT_STORED] = False
    shortlist: Annotated[Shortlist | None, _NOT_STORED] = None
    loaded_from: Annotated[Mapping[str, Any] | None, _NOT_STORED] = None
    """The arrays of its file, which are written again unless the model has been changed."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "species", with_families(self.species))

    @property
    def hierarchy(self) -> Hierarchy:
        return self.scorer.classifier.hierarchy

    @property
    def organs(self) -> Organs:
        return self.scorer.organs

    @property
    def names(self) -> Names | None:
        """What its encoder made of its species' names, if they are evidence."""
        classifier = self.scorer.classifier
        return classifier.names if isinstance(classifier, NamedClassifier) else None

    @property
    def unphotographed(self) -> int:
        """How many species it knows only by name."""
        return sum(not each.leaves for each in self.species) if self.names else 0

    @property
    def unpromised_species(self) -> list[str]:
        """Those with one plant. Only in a model with names do held-out plants stand for them."""
        return [] if self.names else [each.name for each in self.species if each.plants == 1]

    @cached_property
    def species_by_name(self) -> Mapping[str, Species]:
        return {each.name: each for each in self.species}

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """Those in which it has common names."""
        return tuple(sorted({tag for each in self.species for tag in each.common_names}))

    @cached_property
    def classified(self) -> tuple[Species, ...]:
        """Its species, with the families that answers rest on."""
        shown = set(self.shown_families)
        return tuple(replace(x, family=None) if x.name in shown else x for x in self.species)

    @cached_property
    def lineage(self) -> Lineage:
        further = map(Species, self.calibration.further_species)
        return Lineage.of(with_families([*self.classified, *further]), len(self.species))

    @cached_property
    def lone_share(self) -> float:
        """Of the plants of its species: those that the held-out table does not stand for."""
        calibration = self.calibration
        is_stood_for = calibration.checked or self.names
        if is_stood_for or not (calibration.unknown_species and calibration.by_plant):
            return 0
        plants = np.array([each.plants for each in self.species])
        return lone_share(calibration.table[1].known, plants)

    @property
    def why_not_extendable(self) -> str | None:
        if self.sample or self.unphotographed == len(self.species):
            return None
        return (
            "the model carries no training features, as it was trained with --no-features or by a "
            "release that kept none; train it again from its images, together with the new ones"
        )

    def cutoffs(self, leaves: int, options: Options) -> Cutoffs:
        """For plants with this many usable leaves."""
        return cutoffs(self._table(leaves, options), leaves, options, self.lone_share)

    def taxon_rule(self, leaves: int, options: Options) -> TaxonRule:
        """Only for a model that can tell unknown species."""
        group = mixed_group(self._table(leaves, options), leaves)
        assert group
        share = share_for_acceptance(options, self.lone_share)
        return taxon_rule(group, self.lineage, share, options.max_error)

    def plain_set(self, posterior: Posterior, options: Options) -> Flags:
        """Whether each species is in the set of a plant that is surely of a known species."""
        cut = cutoffs(self.calibration.table, posterior.leaves, options)
        held: Flags = cut.holds(strengths(self.calibration, self.hierarchy, posterior, options), 0)
        return held

    def _table(self, leaves: int, options: Options) -> Table:
        if self.shortlist and listing.is_enough(self.shortlist.table, leaves, options):
            return self.shortlist.table
        return self.calibration.table

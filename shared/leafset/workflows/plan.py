"""Which leaves a training run will use. Whatever can be refused is refused here, and quickly."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, zip_longest

from leafset.datasets.collection import Collection
from leafset.errors import DatasetError, ModelError, OptionError
from leafset.features.choice import chosen_spec
from leafset.features.spec import ExtractorSpec
from leafset.model.model import Model
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.observations.observation import parse_organ
from leafset.options import RecipeName
from leafset.results.result import Notice
from leafset.system import available_cores
from leafset.training.fit import estimate_fit_seconds
from leafset.training.grouping import group_unread
from leafset.wording import listed
from leafset.workflows.choices import NAME_READER, TrainingChoices
from leafset.workflows.duplicates import without_duplicates
from leafset.workflows.labels import (
    Naming,
    Specimen,
    classify,
    labelled_leaves,
    unread_cultivars,
)
from leafset.workflows.listed import listed_species
from leafset.workflows.photo_files import with_own_places
from leafset.workflows.slips import with_scientific_names, without_slips

_CORE_SECONDS_PER_LEAF: dict[RecipeName, float] = {"default": 0.07, "paper": 0.02}
_DECODED_BYTES_PER_CORE_SECOND = 30e6
_CORE_SECONDS_PER_NAME = 0.15


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(TrainingChoices):
    """With the model, the list and the synonyms that the user named, loaded."""

    base: Model | None = None
    names: Checklist | None = None
    synonyms: Synonyms = field(default_factory=Synonyms)

    @cached_property
    def spec(self) -> ExtractorSpec:
        if self.base and self.encoder is None:
            return self.base.spec
        spec = chosen_spec(self.recipe, NAME_READER if self._takes_usual_reader else self.encoder)
        # With the same weights, a base keeps its own version, patches and resolution.
        if self.base and (spec.encoder, spec.second_encoder) == (
            self.base.spec.encoder,
            self.base.spec.second_encoder,
        ):
            return self.base.spec
        return spec

    @property
    def _takes_usual_reader(self) -> bool:
        return bool(self.names) and self.encoder is None and self.recipe == "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.base:
            _check_base(self.base, self.recipe)
        _check_encoder(self.base, self.spec)
        if self.names and not self.spec.towers:
            lacking = "the base" if self.base else "this model"
            raise OptionError(
                "invalid_encoder",
                f"{lacking} has {self.spec.encoder_title}, so it cannot read names; train with "
                f"an encoder that does, such as {NAME_READER}, and on no base that has another",
            )


def _check_encoder(base: Model | None, spec: ExtractorSpec) -> None:
    if base and spec != base.spec:
        other = spec.encoder_title
        if other == base.spec.encoder_title:
            other = "other preprocessing or arithmetic"
        raise OptionError(
            "invalid_encoder",
            f"the base has the features of {base.spec.encoder_title}, so it cannot be extended "
            f"with {other}; leave the encoder out, or train without a base",
        )


def _check_base(base: Model, recipe: RecipeName) -> None:
    if cause := base.why_not_extendable:
        raise ModelError("base_not_extendable", f"the base cannot be extended: {cause}")
    if recipe != base.spec.recipe:
        raise OptionError(
            "invalid_recipe",
            f"the base has the {base.spec.recipe} recipe, so it cannot be extended with {recipe}",
        )


@dataclass(frozen=True)
class TrainingPlan:
    options: TrainingOptions
    training: list[Specimen]
    held_out: list[Specimen]
    failures: list[Notice]
    notices: list[Notice]
    base_names: Mapping[str, str] = field(default_factory=dict)
    """The new name of each of the base's species that the rank or the synonyms change."""
    listed: Sequence[Species] = ()
    """The species of the list of names."""

    @property
    def species(self) -> set[str]:
        return {specimen.species for specimen in self.training}

    @property
    def base_species(self) -> set[str]:
        """Under their new names."""
        known = self.options.base.species if self.options.base else ()
        return {self.base_names.get(each.name, each.name) for each in known}

    @property
    def estimated_seconds(self) -> float:
        """With nothing in the feature cache."""
        specimens = self.training + self.held_out
        decoding = sum(s.leaf.size for s in specimens) / _DECODED_BYTES_PER_CORE_SECOND
        describing = len(specimens) * _CORE_SECONDS_PER_LEAF[self.options.recipe]
        describing *= self.options.spec.relative_cost
        reading = (decoding + describing) / available_cores()
        known = self.options.base.species if self.options.base else ()
        leaves = len(self.training) + sum(each.leaves for each in known)
        fitting = estimate_fit_seconds(
            leaves, len(self.species.union(x.name for x in known if x.leaves))
        )
        names = len(self.listed) * _CORE_SECONDS_PER_NAME / available_cores()
        return reading + names + fitting * len(self.options.spec.stages)


def plan_training(collection: Collection | None, options: TrainingOptions) -> TrainingPlan:
    """Without a collection, the model is of the list of names."""
    notices = list(collection.notices if collection else ())
    known = options.base.species if options.base else ()
    naming, on_list = Naming(options.synonyms, options.rank == "species", known), []
    renamed = naming.renamed
    if options.names:
        labels = {leaf.species for leaf in collection.leaves if leaf.species} if collection else ()
        on_list = listed_species(
            options.names, naming, notices, labels, keep_genera=options.keep_genera
        )
        naming = replace(naming, known=[*known, *on_list])
    if collection is None:
        _check_names_alone(options, len(naming.families))
        return TrainingPlan(options, [], [], [], notices, renamed, on_list)
    failures = [
        Notice(leaf.problem.code, leaf.problem.naming(leaf.path).message)
        for leaf in collection.leaves
        if leaf.problem
    ]
    completed = collection.with_defaults(parse_organ(options.organ))
    sound = Collection(tuple(leaf for leaf in completed.leaves if not leaf.problem))
    if not sound.leaves:
        raise DatasetError("no_images", f"no image can be read, such as {failures[0].message}")
    leaves = with_scientific_names(with_own_places(labelled_leaves(sound, notices)), naming)
    leaves = without_slips(leaves, naming, options.confirmed_names or (), notices)
    advice = "; --keep-genera trains on them"
    specimens = classify(leaves, naming, notices, keep_genera=options.keep_genera, advice=advice)
    notices += [] if options.rank else unread_cultivars(leaves)
    specimens = without_duplicates(specimens, notices)
    check_species(specimens, failures + notices, naming.families)

    training, held_out = specimens, list[Specimen]()
    if options.holdout:
        plants = _plants(specimens, options)
        training, held_out = hold_out(specimens, plants, options.holdout, options.seed)
    if options.holdout and not held_out:
        raise DatasetError(
            "empty_holdout",
            f"a holdout of {options.holdout:g} takes no plant, as each species keeps one to "
            "train on; raise it, or add plants",
        )
    if options.max_per_species:
        plants = _plants(training, options)
        training = at_most_per_species(training, plants, options.max_per_species, options.seed)
    return TrainingPlan(options, training, held_out, failures, notices, renamed, on_list)


def _check_names_alone(options: TrainingOptions, species: int) -> None:
    if not options.names:
        raise OptionError(
            "no_images", "give labelled images, a list of names with --names, or both"
        )
    if options.holdout:
        raise OptionError("invalid_holdout", "names alone have no plants to hold out")
    if species < 2:
        message = f"training needs two species, and the list {options.names.name} has {species}"
        raise DatasetError("too_few_species", message)


def _plants(specimens: Sequence[Specimen], options: TrainingOptions) -> list[int]:
    """Equal for records that may be of one plant."""
    groups: list[int] = group_unread(specimens, trust_ids=options.trust_ids).tolist()
    return groups


def check_species(
    specimens: Sequence[Specimen], setbacks: Sequence[Notice], base_species: Iterable[str] = ()
) -> None:
    species = sorted({specimen.species for specimen in specimens}.union(base_species))
    causes = f" ({listed([notice.message for notice in setbacks], 2)})" if setbacks else ""
    if species and not specimens:
        raise DatasetError("no_images", f"no image is left to learn from{causes}")
    if len(species) < 2:
        found = f"only {species[0]} has" if species else "none has"
        raise DatasetError(
            "too_few_species", f"training needs two species, and {found} usable images{causes}"
        )


def hold_out(
    specimens: Sequence[Specimen], groups: Sequence[int], fraction: float, seed: int
) -> tuple[list[Specimen], list[Specimen]]:
    """(training, held out): that share of each species' plants, but never a species' last.

    `groups` gives each leaf's plant.
    """
    held: set[int] = set()
    owed = 0.0
    for plants in _shuffled_plants(specimens, groups, seed):
        if len(plants) > 1:
            # Rounding is carried to the next species, or those with few plants would give none.
            owed += fraction * len(plants)
            count = min(int(owed + 0.5), len(plants) - 1)
            owed = min(owed - count, 0.5)
            held.update(chain.from_iterable(plants[:count]))
    training = [specimen for at, specimen in enumerate(specimens) if at not in held]
    return training, [specimens[at] for at in sorted(held)]


def at_most_per_species(
    specimens: Sequence[Specimen], groups: Sequence[int], most: int, seed: int
) -> list[Specimen]:
    """A leaf from each plant in turn, as plants are what calibration counts."""
    kept: list[int] = []
    for plants in _shuffled_plants(specimens, groups, seed):
        turns = (at for turn in zip_longest(*plants) for at in turn if at is not None)
        kept += islice(turns, most)
    return [specimens[at] for at in sorted(kept)]


def _shuffled_plants(
    specimens: Sequence[Specimen], groups: Sequence[int], seed: int
) -> Iterator[list[list[int]]]:
    """For each species, its plants, as the positions of their leaves."""
    species: dict[str, dict[int, list[int]]] = {}
    for at, specimen in enumerate(specimens):
        species.setdefault(specimen.species, {}).setdefault(groups[at], []).append(at)
    rng = random.Random(seed)
    for name in sorted(species):
        plants = [rng.sample(leaves, len(leaves)) for leaves in species[name].values()]
        yield rng.sample(plants, len(plants))

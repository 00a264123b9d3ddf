"""Which leaves a training run will use. Whatever can be refused is refused here, and quickly."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leafset.datasets.collection import Collection
from leafset.errors import DatasetError, OptionError
from leafset.names import Synonyms
from leafset.options import RECIPE_NAMES, Background, RecipeName, check_choice
from leafset.results import Notice
from leafset.system import available_cores
from leafset.training.fit import estimate_fit_seconds
from leafset.wording import listed
from leafset.workflows.duplicates import without_duplicates
from leafset.workflows.labels import Specimen, classify, labelled_leaves
from leafset.workflows.sampling import at_most_per_species, hold_out

_CORE_SECONDS_PER_LEAF: dict[RecipeName, float] = {"default": 0.07, "paper": 0.02}
_DECODED_BYTES_PER_CORE_SECOND = 30e6


@dataclass(frozen=True)
class TrainingOptions:
    recipe: RecipeName = "default"
    seed: int = 0
    holdout: float = 0.0
    max_per_species: int | None = None
    synonyms: Synonyms = field(default_factory=Synonyms)
    keep_genera: bool = False
    background: Background = "auto"
    description: str = ""
    credit: str = ""
    pictures: bool = True

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, RECIPE_NAMES)
        if not 0 <= self.holdout < 1:
            raise OptionError(
                "invalid_holdout",
                f"holdout is a share of the plants below 1 (0.2 means 20%), not {self.holdout:g}",
            )
        if self.max_per_species is not None and self.max_per_species < 2:
            raise OptionError("invalid_max_per_species", "max-per-species must be at least 2")
        if self.seed < 0:
            raise OptionError("invalid_seed", "the seed must not be negative")


@dataclass(frozen=True)
class TrainingPlan:
    options: TrainingOptions
    training: list[Specimen]
    held_out: list[Specimen]
    failures: list[Notice]
    notices: list[Notice]

    @property
    def species(self) -> set[str]:
        return {specimen.species for specimen in self.training}

    @property
    def estimated_seconds(self) -> float:
        """With nothing in the feature cache."""
        specimens = self.training + self.held_out
        decoding = sum(s.leaf.size for s in specimens) / _DECODED_BYTES_PER_CORE_SECOND
        describing = len(specimens) * _CORE_SECONDS_PER_LEAF[self.options.recipe]
        reading = (decoding + describing) / available_cores()
        return reading + estimate_fit_seconds(len(self.training), len(self.species))


def plan_training(collection: Collection, options: TrainingOptions) -> TrainingPlan:
    notices = list(collection.notices)
    failures = [
        Notice(leaf.problem.code, leaf.problem.naming(leaf.path).message)
        for leaf in collection.leaves
        if leaf.problem
    ]
    sound = Collection(tuple(leaf for leaf in collection.leaves if not leaf.problem))
    if not sound.leaves:
        raise DatasetError("no_images", f"no image can be read, such as {failures[0].message}")
    leaves = labelled_leaves(sound, notices)
    specimens = classify(leaves, options.synonyms, notices, keep_genera=options.keep_genera)
    specimens = without_duplicates(specimens, notices)
    check_species(specimens, failures + notices)

    training, held_out = hold_out(specimens, options.holdout, options.seed)
    if options.holdout and not held_out:
        raise DatasetError(
            "empty_holdout",
            f"a holdout of {options.holdout:g} takes no plant, as each species keeps one to "
            "train on; raise it, or add plants",
        )
    if options.max_per_species:
        training = at_most_per_species(training, options.max_per_species, options.seed)
    return TrainingPlan(options, training, held_out, failures, notices)


def check_species(specimens: Sequence[Specimen], setbacks: Sequence[Notice]) -> None:
    species = sorted({specimen.species for specimen in specimens})
    if len(species) < 2:
        found = f"only {species[0]} has" if species else "none has"
        causes = f" ({listed([notice.message for notice in setbacks], 2)})" if setbacks else ""
        raise DatasetError(
            "too_few_species", f"training needs two species, and {found} usable images{causes}"
        )

"""How a model is to be trained. The flags and keywords of `train` follow from this alone."""

# ruff: noqa: RUF009 (`_choice` gives a field)
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal, TypeVar, get_args

from leafset.errors import OptionError
from leafset.observations.observation import ORGANS, parse_organ
from leafset.options import RECIPE_NAMES, Background, RecipeName, check_choice

Rank = Literal["species"]
NAME_READER = "siglip"
"""The usual encoder for a model with names."""

_Value = TypeVar("_Value")


def _choice(default: _Value, help: str, metavar: str | None = None, flag: str = "") -> _Value:
    """`flag` is for one that is not named as its field is."""
    return field(default=default, metadata={"help": help, "metavar": metavar, "flag": flag})


@dataclass(frozen=True, kw_only=True)
class TrainingChoices:
    encoder: str | PathLike[str] | None = _choice(
        None,
        "By default small, or siglip with --names, or the base's. base is slower, with shorter "
        "sets. cascade gets most of that gain by asking base only about doubtful leaves. siglip, "
        "bioclip and bioclip-2 read names, and take field photos of any organ. hf:OWNER/NAME or a "
        "PATH is any SigLIP, OpenCLIP or DINOv2 checkpoint, and a PATH may also be an ONNX file.",
        "NAME|hf:OWNER/NAME|PATH",
    )
    rank: Rank | None = _choice(
        None, "Learn subspecies, varieties, forms and cultivars as their species."
    )
    organ: str | None = _choice(None, f"What untagged images show: {', '.join(ORGANS)}.", "KIND")
    recipe: RecipeName = _choice("default", "paper: the published method's features and levels.")
    seed: int = _choice(0, "Decides folds and samples.", "N")
    holdout: float = _choice(0.0, "Keep this share of the plants to evaluate on.", "SHARE")
    max_per_species: int | None = _choice(
        None, "Use at most N images, of as many plants as possible.", "N"
    )
    description: str = _choice("", "What the model is for.")
    credit: str = _choice("", "Whose images it learned from.")
    pictures: bool = _choice(True, "Keep a few thumbnails of each species in the model.")
    keep_features: bool = _choice(
        True,
        "Keep a sample of the features, so that the model can be a base.",
        flag="--features/--no-features",
    )
    places: bool = _choice(True, "Learn roughly where and when each species is seen.")
    trust_ids: bool = _choice(False, "Take each id for a plant, whoever saw it and where.")
    keep_genera: bool = _choice(False, "Learn a genus even beside species of that genus.")
    confirmed_names: list[str] | None = _choice(
        None, "Learn this name although it looks like a slip, or `all`. May be repeated.", "NAME"
    )
    background: Background = _choice("auto", "What lies behind the leaves.")

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, RECIPE_NAMES)
        check_choice("background", self.background, get_args(Background))
        if self.rank is not None:
            check_choice("rank", self.rank, get_args(Rank))
        parse_organ(self.organ)
        if not 0 <= self.holdout < 1:
            raise OptionError(
                "invalid_holdout",
                f"holdout is a share of the plants below 1 (0.2 means 20%), not {self.holdout:g}",
            )
        if self.max_per_species is not None and self.max_per_species < 2:
            raise OptionError("invalid_max_per_species", "max-per-species must be at least 2")
        if self.seed < 0:
            raise OptionError("invalid_seed", "the seed must not be negative")

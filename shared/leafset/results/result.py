"""What an identification says."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from leafset.names.common_names import Translation
from leafset.names.genera import family_of
from leafset.names.species import AcceptedTaxon, CommonTaxon, Species, as_accepted
from leafset.options import Method
from leafset.serialising import from_json, to_json

_ONLY_IF_SET = Field(exclude_if=lambda value: value is None)


@dataclass(frozen=True)
class Notice:
    """A warning with a stable code."""

    code: str
    message: str


@dataclass(frozen=True)
class Candidate:
    """One species of a confidence set, with the model's belief in it."""

    species: str
    probability: float
    family: str | None = None
    common_name: str | None = None
    taxon_id: str | None = None
    model_species: Annotated[str | None, _ONLY_IF_SET] = None
    """The model's own name for it, where a client's taxonomy gave it another."""
    common_name_language: Annotated[str | None, _ONLY_IF_SET] = None
    """Where a language was asked for, and that of the name is known."""

    def __post_init__(self) -> None:
        # Earlier releases stored only the families that a model had been given.
        if not self.family:
            object.__setattr__(self, "family", family_of(self.as_species.genus))

    @property
    def as_species(self) -> Species:
        return Species(self.species, self.family)

    def called(self, translation: Translation) -> "Candidate":
        name, language = translation.name, translation.language
        return replace(self, common_name=name, common_name_language=language)


@dataclass(frozen=True)
class OtherSpecies:
    """The outcome that the plant is of a species that the model does not know."""

    probability: float
    in_set: bool


NO_STATISTICS = Notice(
    "no_statistics",
    "This model cannot tell how likely a species is that it does not know, so none of its answers "
    "is accepted.",
)


@dataclass(frozen=True)
class Result:
    """A plant's confidence set, most probable species first, and whether to accept the first.

    The fields with defaults are missing from results that earlier releases stored.
    """

    confidence_set: tuple[Candidate, ...]
    confidence: float
    set_probability: float
    method: Method
    calibrated: bool
    unfamiliar: bool
    common_taxon: CommonTaxon | None
    leaves_used: int
    model: str
    warnings: tuple[Notice, ...]
    other_species: OtherSpecies | None = None
    decision: Literal["accept", "review"] = "review"
    review_reasons: tuple[Notice, ...] = (NO_STATISTICS,)
    unknown_share: float | None = None
    """The number that was given, or that `auto` came to."""
    max_error: float | None = None
    checklist: str | None = None
    """The name of the checklist that the set was cut among."""
    unlisted_species: Candidate | None = None
    """A species that the checklist lacks, and that the plant strongly resembles."""
    context_used: tuple[Literal["place", "date"], ...] = ()
    """What had a say besides the images."""
    accepted_taxon: AcceptedTaxon | None = None

    def __post_init__(self) -> None:
        # Here, so that these also hold for results that are read from storage.
        if self.is_likelier_other:
            object.__setattr__(self, "common_taxon", None)
        if self.decision == "accept" and self.accepted_taxon is None:
            first = self.confidence_set[0]
            taxon = as_accepted(first.as_species, first.probability)
            object.__setattr__(self, "accepted_taxon", taxon)

    @property
    def holds_other_species(self) -> bool:
        return self.other_species is not None and self.other_species.in_set

    @property
    def is_likelier_other(self) -> bool:
        """Whether "another species" outweighs all the named ones of the set together."""
        other = self.other_species
        return other is not None and other.probability > self.set_probability

    @property
    def species(self) -> list[str]:
        return [candidate.species for candidate in self.confidence_set]

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as the command line and the HTTP API give it."""
        return to_json(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Result":
        """The inverse of `to_dict`. Keys that are no part of a result are ignored."""
        return from_json(cls, fields)

"""Whether the name that a plant already has agrees with its confidence set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from leafset.names.parsing import Synonyms
from leafset.names.resolver import resolver_for
from leafset.results.result import Notice
from leafset.wording import listed

if TYPE_CHECKING:
    from leafset.model.model import Conclusion, Model

NameStatus = Literal["in_set", "outside_set", "unknown_to_model"]


@dataclass(frozen=True)
class NameCheck:
    """`species` is the model's spelling of `label`. A lower probability is a likelier mislabel."""

    label: str
    species: str | None
    status: NameStatus
    probability: float | None
    consistent: bool = False
    """It is in the set, or the model lacks it and "another species" is in the set."""


def check_name(
    label: str, model: "Model", conclusion: "Conclusion", synonyms: Synonyms | None = None
) -> tuple[NameCheck, float | None]:
    """Also gives the label's strength. A genus or a family stands for all of its known species."""
    meaning = resolver_for(model.species, synonyms).resolve(label)
    meant = [at for at, species in enumerate(model.species) if species.name in meaning.classes]
    result = conclusion.result
    if not meant:
        return NameCheck(label, None, "unknown_to_model", None, result.holds_other_species), None
    agrees = not set(meaning.classes).isdisjoint(result.species)
    probability = float(f"{conclusion.probabilities[meant].sum():.4g}")
    status: NameStatus = "in_set" if agrees else "outside_set"
    check = NameCheck(label, meaning.known_as, status, probability, consistent=agrees)
    return check, float(conclusion.strengths[meant].max())


def label_warnings(labels: Sequence[str], synonyms: Synonyms | None = None) -> list[Notice]:
    """A warning if one plant's rows name several species."""
    if len({(synonyms or Synonyms()).accepted(label).key for label in labels}) < 2:
        return []
    message = f"the plant's rows name {listed(labels)}; the first name was checked"
    return [Notice("conflicting_labels", message)]

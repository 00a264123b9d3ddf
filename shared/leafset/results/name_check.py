"""Whether the name that a plant already has agrees with its confidence set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from leafset.names.parsing import NameIndex, Synonyms, parse_name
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

    def __post_init__(self) -> None:
        # Checks that earlier releases stored have only the status.
        object.__setattr__(self, "consistent", self.consistent or self.status == "in_set")


def check_name(
    label: str, model: "Model", conclusion: "Conclusion", synonyms: Synonyms | None = None
) -> tuple[NameCheck, float | None]:
    """Also gives the label's strength. A genus or a family stands for all of its known species."""
    names = tuple(species.name for species in model.species)
    index = _index(names, synonyms)
    if species := index.find(label):
        meant = [names.index(each) for each in index.equals(species)]
    else:
        taxon = parse_name(label).canonical
        meant = [
            position
            for position, known in enumerate(model.species)
            if taxon in (parse_name(known.name).genus, known.family)
        ]
    result = conclusion.result
    if not meant:
        return NameCheck(label, None, "unknown_to_model", None, result.holds_other_species), None
    agrees = not {names[position] for position in meant}.isdisjoint(result.species)
    probability = float(f"{conclusion.probabilities[meant].sum():.4g}")
    check = NameCheck(label, species, "in_set" if agrees else "outside_set", probability)
    return check, float(conclusion.strengths[meant].max())


def label_warnings(labels: Sequence[str], synonyms: Synonyms | None = None) -> list[Notice]:
    """A warning if one plant's rows name several species."""
    if len({(synonyms or Synonyms()).accepted(label).key for label in labels}) < 2:
        return []
    message = f"the plant's rows name {listed(labels)}; the first name was checked"
    return [Notice("conflicting_labels", message)]


@lru_cache(maxsize=8)
def _index(names: tuple[str, ...], synonyms: Synonyms | None) -> NameIndex:
    return NameIndex(names, synonyms)

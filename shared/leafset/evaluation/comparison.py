"""An old model and a new one, side by side on plants that neither was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb, sqrt
from statistics import NormalDist, fmean
from typing import Literal

from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver
from leafset.observations.observation import NO_OBSERVATION, Observation, Organ
from leafset.results.result import Result
from leafset.wording import counted

DEFAULT_HOLDOUT = 0.2

Verdict = Literal["better", "worse", "unclear", "untested"]

_CHANCE = 0.05
_FEW_PLANTS = 30


@dataclass(frozen=True)
class Photo:
    """One image of a plant. `left_out` numbers the leaves of a page that a person has set aside."""

    features: LeafFeatures
    organ: Organ | None = None
    left_out: tuple[int, ...] = ()

    @property
    def leaves(self) -> list[LeafFeatures]:
        """Those that count."""
        parts = self.features.leaves
        return [part for number, part in enumerate(parts) if number not in self.left_out]

    @property
    def kept(self) -> LeafFeatures:
        """The image without the leaves that were set aside."""
        return replace(self.features, parts=tuple(self.leaves)) if self.left_out else self.features


@dataclass(frozen=True)
class NamedPlant:
    species: str
    photos: tuple[Photo, ...]
    observation: Observation = NO_OBSERVATION


@dataclass(frozen=True)
class Rate:
    """`count` plants `of` so many. With any plants, the interval is Wilson's at 95%."""

    count: int
    of: int
    share: float | None
    interval: tuple[float, float] | None

    @classmethod
    def among(cls, outcomes: Sequence[bool]) -> "Rate":
        return cls.counting(sum(outcomes), len(outcomes))

    @classmethod
    def counting(cls, count: int, of: int) -> "Rate":
        if not of:
            return cls(0, 0, None, None)
        return cls(count, of, count / of, _wilson_interval(count, of))


@dataclass(frozen=True)
class Scores:
    """One model's answers at the default options."""

    model: str
    species: int
    first_choice: Rate
    """The first species was right."""
    first_choice_old_species: Rate
    """The same, among plants of the species that the old model knows."""
    coverage: Rate
    """The set held the species or, if the model lacks it, "another species"."""
    accepted: Rate
    accepted_wrong: Rate
    mean_size: float | None


@dataclass(frozen=True)
class Comparison:
    plants: int
    verdict: Verdict
    summary: str
    improved: int
    """The plants that only the new model named rightly."""
    worsened: int
    old: Scores
    new: Scores
    species_gained: tuple[str, ...]
    species_lost: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    """A model's result for a plant. `truth` are its classes for the plant's species, if any."""

    result: Result | None
    truth: tuple[str, ...]

    @property
    def right(self) -> bool:
        return self.result is not None and self.result.species[0] in self.truth

    @property
    def covered(self) -> bool:
        if self.result is None:
            return False
        if not self.truth:
            return self.result.holds_other_species
        return not set(self.truth).isdisjoint(self.result.species)

    @property
    def accepted(self) -> bool:
        return self.result is not None and self.result.decision == "accept"


def compare_models(
    old: Model, new: Model, plants: Sequence[NamedPlant], synonyms: Synonyms | None = None
) -> Comparison:
    """The intervals and the verdict hold only if no two of `plants` can be one individual."""
    before, after = (_answers_of(model, plants, synonyms) for model in (old, new))
    pairs = list(zip(before, after, strict=True))
    improved = sum(now.right and not then.right for then, now in pairs)
    worsened = sum(then.right and not now.right for then, now in pairs)
    verdict = _verdict(improved, worsened) if plants else "untested"
    old_species = [bool(answer.truth) for answer in before]
    return Comparison(
        plants=len(plants),
        verdict=verdict,
        summary=_summary(verdict, len(plants), improved, worsened),
        improved=improved,
        worsened=worsened,
        old=_scores(old, before, old_species),
        new=_scores(new, after, old_species),
        species_gained=species_only_in(new, old, synonyms),
        species_lost=species_only_in(old, new, synonyms),
    )


def _answers_of(
    model: Model, plants: Sequence[NamedPlant], synonyms: Synonyms | None = None
) -> list[Answer]:
    resolver = Resolver(model.species, synonyms)

    def answer(plant: NamedPlant) -> Answer:
        images = [model.weigh(x.kept).tagged(x.organ) for x in plant.photos if x.leaves]
        result = model.conclude(images, observation=plant.observation).result if images else None
        return Answer(result, resolver.resolve(plant.species).classes)

    return list(map(answer, plants))


def species_only_in(one: Model, other: Model, synonyms: Synonyms | None = None) -> tuple[str, ...]:
    """Another spelling or a synonym is the same species."""
    accepted = (synonyms or Synonyms()).accepted
    shared = {accepted(species.name).key for species in other.species}
    return tuple(each.name for each in one.species if accepted(each.name).key not in shared)


def _scores(model: Model, answers: Sequence[Answer], old_species: Sequence[bool]) -> Scores:
    sizes = [len(answer.result.confidence_set) for answer in answers if answer.result]
    return Scores(
        model=model.id,
        species=len(model.species),
        first_choice=Rate.among([answer.right for answer in answers]),
        first_choice_old_species=Rate.among(
            [answer.right for answer, old in zip(answers, old_species, strict=True) if old]
        ),
        coverage=Rate.among([answer.covered for answer in answers]),
        accepted=Rate.among([answer.accepted for answer in answers]),
        accepted_wrong=Rate.among([not answer.right for answer in answers if answer.accepted]),
        mean_size=fmean(sizes) if sizes else None,
    )


def _verdict(improved: int, worsened: int) -> Verdict:
    """A two-sided sign test on the plants that only one of the models named rightly."""
    differing = improved + worsened
    tail = sum(comb(differing, count) for count in range(min(improved, worsened) + 1))
    if 2 * tail / 2**differing > _CHANCE:
        return "unclear"
    return "better" if improved > worsened else "worse"


def _summary(verdict: Verdict, plants: int, improved: int, worsened: int) -> str:
    if verdict == "untested":
        return (
            "No plant was kept out of both models, so they could not be compared. "
            "With more determined plants, some can be spared for that."
        )
    counts = (
        f"Of {counted(plants, 'plant')} that neither model was fitted on, the new one alone named "
        f"{improved:,} rightly, and the old one alone {worsened:,}."
    )
    if verdict != "unclear":
        return f"{counts} The new model is {verdict} on such plants, beyond chance."
    if plants < _FEW_PLANTS:
        return f"{counts} These are too few to tell which is better."
    return f"{counts} That shows no difference beyond chance."


def _wilson_interval(count: int, plants: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(1 - _CHANCE / 2)
    centre = (count + z**2 / 2) / (plants + z**2)
    reach = z * sqrt(count * (plants - count) / plants + z**2 / 4) / (plants + z**2)
    return round(centre - reach, 4) + 0.0, round(centre + reach, 4)

"""Accepting the first species' genus or family, where the species itself is too unsure.

A taxon's probability is its known species' mass, plus the mass of "another species" times the
chance that an unknown species which looks like this belongs to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from leafset.arrays import Flags, Floats, Ints
from leafset.calibration.acceptance import NEVER_ACCEPTED, Mixture
from leafset.calibration.table import UNRECORDED, Group, Rows
from leafset.names.species import Rank, Species, taxon_at

HIGHER_RANKS: tuple[Rank, ...] = ("genus", "family")
_NO_TAXON = -1
_NEWTON_STEPS = 12
# Past these, a sign says nothing more, and would let the regression run away from its data.
_SUREST_MASS, _STRONGEST_NOVELTY = 0.99, 4


@dataclass(frozen=True, eq=False)
class Lineage:
    """Numbers for the genus and the family of the model's species, and then of further ones."""

    taxa: Ints
    """(species, HIGHER_RANKS)."""
    known: int

    @classmethod
    def of(cls, species: Sequence[Species], known: int) -> "Lineage":
        names = np.array(
            [[taxon_at(each, rank) or "" for rank in HIGHER_RANKS] for each in species]
        )
        numbers = np.unique(names, return_inverse=True)[1].reshape(names.shape)
        return cls(np.where(names == "", _NO_TAXON, numbers), known)

    def related(self, first: Ints, others: Ints) -> Flags:
        """Whether `others`, (n, K), are in the taxa of `first`, (n,): (n, K, HIGHER_RANKS)."""
        own = self.taxa[first, None]
        recorded = (others != UNRECORDED)[..., None]
        same: Flags = (self.taxa[others] == own) & (own != _NO_TAXON) & recorded
        return same

    def sizes(self, first: Ints) -> Ints:
        """How many of the model's species are in the taxa of `first`: (n, HIGHER_RANKS)."""
        sizes: Ints = self._counts[self.taxa[first] + 1]
        return sizes

    @cached_property
    def _counts(self) -> Ints:
        return np.bincount(self.taxa[: self.known].ravel() + 1)

    @property
    def trust(self) -> Floats:
        """How far left-out species stand for unknown ones, at each rank.

        A model of one genus has only ever missed species of that genus. With G taxa, the next
        unknown species is of yet another with a chance of 1 / (G + 1).
        """
        counts = np.array([len(set(taxa)) for taxa in self.taxa[: self.known].T.tolist()])
        shares: Floats = counts / (counts + 1)
        return shares


@dataclass(frozen=True, eq=False)
class Answers:
    """What n answers say about the taxa of their first species."""

    first: Ints
    masses: Floats
    """Of those taxa, were the species surely known: (n, HIGHER_RANKS)."""
    sizes: Ints
    novelties: Floats

    @classmethod
    def of(
        cls, lineage: Lineage, first: Ints, species: Ints, probabilities: Floats, novelties: Floats
    ) -> "Answers":
        """`species` and `probabilities`, (n, K), are each answer's likeliest."""
        masses = (lineage.related(first, species) * probabilities[..., None]).sum(axis=1)
        return cls(first, np.minimum(masses, 1), lineage.sizes(first), novelties)

    def probabilities(self, kin: Floats, prior_odds: float) -> Floats:
        """Of each one's genus and family, (n, HIGHER_RANKS), given `Kinship.of_strangers`.

        0 where it has none.
        """
        known = 1 / (1 + np.exp(self.novelties, dtype=float) * prior_odds)[:, None]
        chances = np.maximum.accumulate(known * self.masses + (1 - known) * kin, axis=1)
        return np.where(self.masses > 0, chances, 0)

    @property
    def signs(self) -> Floats:
        """(HIGHER_RANKS, n, 4), each of about unit size."""
        masses = self.masses.T.clip(1 - _SUREST_MASS, _SUREST_MASS)
        novelties = self.novelties.clip(-_STRONGEST_NOVELTY, _STRONGEST_NOVELTY)
        signs = np.ones((*masses.shape, 4))
        signs[..., 0] = np.log(masses / (1 - masses)) / 2
        signs[..., 1] = np.log(np.maximum(self.sizes.T, 1))
        signs[..., 2] = novelties / 2
        return signs


@dataclass(frozen=True, eq=False)
class Kinship:
    """Logistic regressions of whether an unknown species is in the taxa of its first species."""

    weights: Floats
    """(HIGHER_RANKS, 4)."""
    trust: Floats

    def of_strangers(self, answers: Answers) -> Floats:
        """The probabilities, were the species surely unknown."""
        kin = self.trust * _logistic(np.einsum("rnk,rk->nr", answers.signs, self.weights))
        return np.where(answers.masses > 0, kin, 0)


@dataclass(frozen=True, eq=False)
class TaxonRule:
    kinship: Kinship
    prior_odds: float
    cutoff: float
    species_counted: int
    """How many of an answer's likeliest make up a taxon's mass, as in the held-out rows."""

    def accepts(self, mass: Any, kin: Any, odds: Any) -> Any:
        """Whether one rank passes, from a plant's margins. They may be SQL columns."""
        unknown = odds * self.prior_odds
        return mass + unknown * kin >= self.cutoff * (1 + unknown)

    def accepted(self, answer: Answers, kin: Floats) -> tuple[Rank, float] | None:
        """The lowest rank that passes, and its probability."""
        (chances,) = answer.probabilities(kin, self.prior_odds).tolist()
        ranked = zip(HIGHER_RANKS, chances, strict=True)
        return next(((rank, chance) for rank, chance in ranked if chance >= self.cutoff), None)


@lru_cache(maxsize=256)
def taxon_rule(group: Group, lineage: Lineage, share: float, max_error: float) -> TaxonRule:
    """The error is over these answers and the accepted species together."""
    mixture = Mixture.of(group, share)
    kinship, answers, errors = _fitted(group, lineage)
    odds, counted = mixture.prior_odds, group.known.rivals.shape[1] + 1
    chances = np.concatenate([x.probabilities(kinship.of_strangers(x), odds) for x in answers])
    of_strangers = np.average(errors[-len(answers[1].first) :, 0], weights=mixture.unknown.weights)
    if mixture.hangs_on_one_species(float(of_strangers), max_error):
        return TaxonRule(kinship, odds, NEVER_ACCEPTED, counted)
    # Without a family, a row's last step is its genus again.
    errors = np.where(chances > 0, errors, errors[:, :1])
    chances = np.maximum.accumulate(chances, axis=1)
    as_species = mixture.species_chances >= mixture.species_cutoff(max_error)
    cutoff = mixture.cutoff(
        np.where(as_species[:, None], NEVER_ACCEPTED, chances),
        np.where(as_species[:, None], mixture.species_errors[:, None], errors),
        max_error,
    )
    return TaxonRule(kinship, odds, cutoff, counted)


@lru_cache(maxsize=64)
def _fitted(group: Group, lineage: Lineage) -> tuple[Kinship, tuple[Answers, Answers], Floats]:
    """Also gives the known and the unknown rows' answers, and how wrong each is at each rank."""
    known, unknown = group.known, group.unknown
    assert unknown
    of_known, known_right = _answers(known, lineage, known.true_probabilities)
    of_unknown, right = _answers(unknown, lineage, np.zeros(len(unknown.weights)))
    # A left-out species is one of the model's, and was not there to be counted.
    sizes = of_unknown.sizes - (right & (unknown.species < lineage.known)[:, None])
    of_unknown = replace(of_unknown, sizes=sizes)
    weights = [
        _regression(signs, is_kin, unknown.weights)
        for signs, is_kin in zip(of_unknown.signs, right.T, strict=True)
    ]
    errors = 1 - np.concatenate([known_right, right * lineage.trust])
    return Kinship(np.array(weights), lineage.trust), (of_known, of_unknown), errors


def _answers(rows: Rows, lineage: Lineage, of_truth: Floats) -> tuple[Answers, Flags]:
    """Also gives whether the true species is in each taxon."""
    rivals = np.exp(rows.rival_log_probabilities, dtype=float)
    best_rival = rows.rivals[np.arange(len(rivals)), rivals.argmax(axis=1)]
    first = np.where(rows.wrong_first, best_rival, rows.species)
    species = np.column_stack([rows.species, rows.rivals])
    answers = Answers.of(
        lineage, first, species, np.column_stack([of_truth, rivals]), rows.novelties
    )
    return answers, lineage.related(first, rows.species[:, None])[:, 0]


def _regression(signs: Floats, outcomes: Flags, weights: Floats) -> Floats:
    """By Newton's method, as answering loads no SciPy. The pull toward 0 is worth one plant."""
    fitted, pull = np.zeros(signs.shape[1]), np.eye(signs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = _logistic(signs @ fitted)
        curvature = (signs.T * weights * chances * (1 - chances)) @ signs + pull
        fitted -= np.linalg.solve(curvature, (weights * (chances - outcomes)) @ signs + fitted)
    return fitted


def _logistic(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds))
    return chances

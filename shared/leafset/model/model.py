"""A fitted model: it weighs each leaf, then concludes on the plant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from leafset.arrays import Flags, Floats, Ints, rows_of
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
from leafset.calibration.unknown_share import (
    FEWEST_PLANTS,
    ShareEstimate,
    Votes,
    assumed_share,
    estimate_share,
    vote,
)
from leafset.errors import OptionError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model import notices
from leafset.model.belief import Belief
from leafset.model.carried import CarriedSample
from leafset.model.decision import obstacles, shortfall, uncalibrated_because
from leafset.model.places import Context, Places
from leafset.model.selection import remarks_on_unused, unused_because, with_originals
from leafset.model.shortlist import Shortlist, shortlist_for
from leafset.model.sources import Source
from leafset.names.checklist import Checklist
from leafset.names.common_names import translated
from leafset.names.parsing import Synonyms
from leafset.names.species import (
    AcceptedTaxon,
    Species,
    as_accepted,
    common_taxon,
    taxon_at,
    with_families,
)
from leafset.observations.observation import NO_OBSERVATION, Observation
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results.margins import Margins
from leafset.results.result import Candidate, Notice, OtherSpecies, Result
from leafset.scoring.evidence import Evidence, fingerprint
from leafset.scoring.fusion import Posterior
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.names import NamedClassifier, Names
from leafset.scoring.organs import Organs
from leafset.scoring.scorer import Scorer, Scores
from leafset.serialising import Blob

# Leaves disagree when this share of them rule out the plant's first species at this level.
_DISSENTING_SHARE = 0.25
_DISSENT = Options(confidence=0.95, unknown_share=0)
_NOT_STORED = Field(exclude=True)


@dataclass(frozen=True, eq=False)
class Conclusion:
    result: Result
    unused_because: tuple[Notice | None, ...]
    """For each leaf, with a page's leaves in place of the page. None if it counted."""
    probabilities: Floats
    """The plant's posterior over the model's species. The rest to 1 is "another species"."""
    strengths: Floats
    """Each species' claim to a place in the set."""
    margins: Margins | None
    """None if the model cannot tell unknown species."""

    @property
    def used(self) -> tuple[bool, ...]:
        return tuple(reason is None for reason in self.unused_because)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Its file follows from these fields. One that is added needs a default, for older files."""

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

    def __repr__(self) -> str:
        return f"<Model {self.id}: {len(self.species)} species, {self.spec.recipe} recipe>"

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
    def _classified(self) -> tuple[Species, ...]:
        """Its species, with the families that answers rest on."""
        shown = set(self.shown_families)
        return tuple(replace(x, family=None) if x.name in shown else x for x in self.species)

    @cached_property
    def lineage(self) -> Lineage:
        further = map(Species, self.calibration.further_species)
        return Lineage.of(with_families([*self._classified, *further]), len(self.species))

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

    def within(self, checklist: Checklist | None, synonyms: Synonyms | None = None) -> "Model":
        """The same model, cutting its sets among a checklist's species. Raises OptionError."""
        if checklist is None:
            return replace(self, shortlist=None) if self.shortlist else self
        shortlist = shortlist_for(checklist, self.species, self.calibration.table, synonyms)
        return replace(self, shortlist=shortlist)

    def in_doubt(self, image: LeafFeatures) -> tuple[int, ...]:
        """The positions of the leaves that a cascade's second encoder has yet to see."""
        unsure = self.scorer.in_doubt(*_arrays(image.leaves))
        return image.seen_once(np.flatnonzero(unsure).tolist())

    def weigh(self, image: LeafFeatures) -> Evidence:
        leaves = image.leaves
        scores = self.scorer.score(*_arrays(leaves), [leaf.second_vector for leaf in leaves])
        parts = tuple(self._evidence(leaf, scores, at) for at, leaf in enumerate(leaves))
        if not image.parts:
            return parts[0]
        nothing = np.empty(0, np.float32)
        return Evidence(nothing, fingerprint(image), warnings=image.warnings, parts=parts)

    def conclude(
        self,
        images: Sequence[Evidence],
        options: Options = DEFAULT_OPTIONS,
        observation: Observation = NO_OBSERVATION,
    ) -> Conclusion:
        """The confidence set of the plant that all of `images` come from."""
        if not images:
            raise OptionError("no_images", "give at least one image of the plant")
        images = with_originals(images)
        organs, leaves = self.organs, [leaf for image in images for leaf in image.leaves]
        unused = unused_because(leaves, organs)
        usable = [at for at, reason in enumerate(unused) if reason is None]
        scores = Scores.of([leaves[at] for at in usable])
        belief, context_used = self._believe(scores, options, observation)
        for at in compress(usable, ~belief.seen.counted):
            unused[at] = notices.unfamiliar_leaves(organs, 1)
        counted = [leaves[at] for at in compress(usable, belief.seen.counted)]
        caveats = tuple(
            uncalibrated_because(self.calibration, organs, counted, belief, options.confidence)
        )
        remarks = {
            *remarks_on_unused(leaves, unused, organs),
            *(warning for each in (*images, *leaves) for warning in each.warnings),
            *([notices.leaves_disagree(organs)] if self._disagree(images, counted, belief) else []),
        }
        unlisted, arrivals = None, []
        if belief.unlisted is not None:
            unlisted = self._candidate(
                belief.unlisted, np.exp(belief.seen.log_probabilities), options
            )
            arrivals = [notices.unlisted_species(unlisted.species)]

        claims = strengths(self.calibration, self.hierarchy, belief.posterior, options)
        claims, cut = belief.listed_strengths(claims), self.cutoffs(belief.seen.leaves, options)
        margins, other, odds = None, None, 0.0
        if self.calibration.unknown_species:
            margins = belief.margins(claims, self._vote(leaves))
            odds = margins.odds
            unknown = 1 - cut.known(odds) * belief.named_mass
            other = OtherSpecies(_rounded(unknown), cut.holds_other(margins.other, odds))
        barriers = (*arrivals, *obstacles(organs, belief, caveats, remarks))
        reasons = (*barriers, *shortfall(organs, margins, cut, options.max_error))
        if self.is_starter:
            caveats, reasons = (tuple(map(notices.from_the_starter, x)) for x in (caveats, reasons))

        probabilities = belief.probabilities * cut.known(odds)
        members = np.flatnonzero(cut.holds(claims, odds))
        members = members[np.argsort(-belief.placed[members], kind="stable")]
        taxon = None
        if margins and not barriers:
            taxon, margins = self._higher_taxon(belief, margins, options)
        if not reasons:
            first = belief.first
            taxon = as_accepted(self._classified[first], _rounded(probabilities[first]))
        result = Result(
            confidence_set=tuple(
                self._candidate(at, probabilities, options) for at in members.tolist()
            ),
            confidence=options.confidence,
            set_probability=_rounded(probabilities[members].sum()),
            method=options.method,
            calibrated=not caveats,
            unfamiliar=belief.seen.unfamiliar,
            common_taxon=common_taxon([self._classified[at] for at in members]),
            leaves_used=len(counted),
            model=self.id,
            warnings=(*caveats, *arrivals, *sorted(remarks - set(caveats), key=repr)),
            other_species=other,
            decision="review" if reasons else "accept",
            review_reasons=tuple(dict.fromkeys(reasons)),
            unknown_share=options.assumed_share,
            max_error=options.max_error,
            checklist=self.shortlist.name if self.shortlist else None,
            unlisted_species=unlisted,
            context_used=context_used,
            accepted_taxon=taxon,
        )
        margins = replace(margins, first=0) if margins and barriers else margins
        return Conclusion(result, tuple(unused), probabilities, claims, margins)

    def vote(self, images: Sequence[Evidence]) -> float | None:
        """The plant's vote on the unknown share, as in its margins. No option changes it."""
        if not (images and self.calibration.unknown_species):
            return None
        # Only a conclusion tells whether it resembles a species off the checklist.
        if self.shortlist and (margins := self.conclude(images).margins):
            return margins.vote
        return self._vote([leaf for image in with_originals(images) for leaf in image.leaves])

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

    def settled(self, options: Options, votes: Votes) -> Options:
        """With a number in place of `auto`, from the votes of a collection's plants."""
        if options.unknown_share != "auto":
            return options
        can_tell = self.estimate_unknown_share(votes)
        share = (
            assumed_share(self.calibration.table[1], votes, self.lone_share) if can_tell else None
        )
        return options.changed(unknown_share=share or options.assumed_share)

    def estimate_unknown_share(self, votes: Votes) -> ShareEstimate | None:
        """None if the model cannot tell, or if its own plants or the collection's are too few.

        A model without plant ids has none: it would take every new plant for a little unknown.
        """
        plants = min(round(votes.plants), self.calibration.plants)
        if not self.calibration.unknown_species or plants < FEWEST_PLANTS:
            return None
        return estimate_share(self.calibration.table[1], votes)

    def _vote(self, leaves: Sequence[Evidence]) -> float:
        judged = [leaf for leaf in leaves if self.organs.knows(leaf.organ)] or leaves
        return vote(self.calibration.table[1], judged)

    def _table(self, leaves: int, options: Options) -> Table:
        if self.shortlist and listing.is_enough(self.shortlist.table, leaves, options):
            return self.shortlist.table
        return self.calibration.table

    def _higher_taxon(
        self, belief: Belief, margins: Margins, options: Options
    ) -> tuple[AcceptedTaxon | None, Margins]:
        """Also gives the margins, with those of the genus and the family."""
        rule = self.taxon_rule(belief.seen.leaves, options)
        answer = belief.higher_taxa(self.lineage, margins.odds, rule.species_counted)
        ((genus, family),) = answer.masses.tolist()
        kin = rule.kinship.of_strangers(answer)
        ((genus_kin, family_kin),) = kin.tolist()
        margins = replace(
            margins, genus=genus, genus_kin=genus_kin, family=family, family_kin=family_kin
        )
        if (found := rule.accepted(answer, kin)) and (
            name := taxon_at(self._classified[belief.first], found[0])
        ):
            return AcceptedTaxon(found[0], name, _rounded(found[1])), margins
        return None, margins

    def _evidence(self, leaf: LeafFeatures, scores: Scores, at: int) -> Evidence:
        tried, tells_unknown = self.calibration.speaks_for(leaf), bool(self.scorer.detector)
        return Evidence(
            log_probabilities=scores.log_probabilities[at].astype(np.float32),
            fingerprint=fingerprint(leaf),
            unfamiliar=bool(scores.unfamiliar[at]),
            warnings=leaf.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            threshold_offset=float(scores.offsets[at]),
            scene=int(scores.scenes[at]),
            novelty=float(scores.novelties[at]) if tells_unknown else None,
            embedded=scores.embedded[at, : None if tells_unknown else 0].astype(np.float32),
            organ=scores.organs[at],
            untried_crowd=leaf.crowded and not self.calibration.crowds_tried,
            sketch=leaf.sketch,
        )

    def _believe(
        self, leaves: Scores, options: Options, observation: Observation
    ) -> tuple[Belief, tuple[Context, ...]]:
        seen, shortlist = self.scorer.fuse(leaves), self.shortlist
        context, said = self.places.log_evidence(observation) if self.places else (None, ())
        listed = shortlist.listed if shortlist else np.ones(len(self.species), np.bool_)
        rescaled = bool(shortlist and listing.is_enough(shortlist.table, seen.leaves, options))
        return Belief.of(seen, context if said else None, listed, rescaled), said

    def _disagree(
        self, images: Sequence[Evidence], counted: Sequence[Evidence], belief: Belief
    ) -> bool:
        """On a page one dissenting leaf is enough, as pages often gather several plants."""
        if len(counted) < 2:
            return False
        scores, top = Scores.of(counted), np.argmax(belief.seen.log_probabilities)
        alone = (self.scorer.fuse(rows_of(scores, at)) for at in np.arange(len(counted))[:, None])
        dissents = ~np.array([self.plain_set(each, _DISSENT)[top] for each in alone])
        on_pages = {part for image in images for part in image.parts}
        on_a_page = np.array([leaf in on_pages for leaf in counted])
        return bool(dissents.mean() >= _DISSENTING_SHARE or dissents[on_a_page].any())

    def _candidate(self, position: int, probabilities: Floats, options: Options) -> Candidate:
        species, probability = self.species[position], _rounded(probabilities[position])
        common = translated(options.language, species)
        return Candidate(
            species.name,
            probability,
            species.family,
            common.name,
            species.taxon_id,
            common_name_language=common.language,
        )


def _arrays(leaves: Sequence[LeafFeatures]) -> tuple[Floats, Ints]:
    return np.stack([leaf.vector for leaf in leaves]), np.array([leaf.framing for leaf in leaves])


def _rounded(probability: float) -> float:
    return float(f"{probability:.6g}")

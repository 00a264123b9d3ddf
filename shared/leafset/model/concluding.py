"""From the evidence of a plant's images to its set and its decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from leafset.arrays import Floats
from leafset.errors import OptionError
from leafset.model import notices
from leafset.model.belief import Belief
from leafset.model.decision import measure_margins, obstacles, shortfall
from leafset.model.places import Context
from leafset.model.recipes import Posterior
from leafset.model.selection import remarks_on_unused, unused_because
from leafset.names.species import Species, common_taxon
from leafset.observations.observation import Observation
from leafset.options import Options
from leafset.results.margins import Margins
from leafset.results.result import Candidate, Notice, OtherSpecies, Result
from leafset.scoring.evidence import Evidence
from leafset.scoring.fusion import fuse, tempered

if TYPE_CHECKING:
    from leafset.model.model import Model

# Leaves disagree when this share of them rule out the plant's first species at this level.
_DISSENTING_SHARE = 0.25
_DISSENT = Options(confidence=0.95, unknown_share=0)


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


def conclude(
    model: "Model", images: Sequence[Evidence], options: Options, observation: Observation
) -> Conclusion:
    if not images:
        raise OptionError("no_images", "give at least one image of the plant")
    leaves = [leaf for image in images for leaf in image.leaves]
    unused = unused_because(leaves, model.organs)
    counted = [leaf for leaf, reason in zip(leaves, unused, strict=True) if reason is None]
    belief, context_used = _believe(model, counted, options, observation)
    doubts = tuple(dict.fromkeys(_doubts(model, counted, belief, options.confidence)))
    remarks = {
        *remarks_on_unused(leaves, unused),
        *(warning for each in (*images, *leaves) for warning in each.warnings),
        *([notices.LEAVES_DISAGREE] if _disagree(model, images, counted, belief) else []),
    }
    strengths = belief.listed_strengths(
        model.recipe.strengths(model.hierarchy, belief.posterior, options)
    )
    unlisted, arrivals = None, []
    if belief.unlisted is not None:
        resemblance = np.exp(belief.seen.log_probabilities[belief.unlisted])
        unlisted = _candidate(model.species[belief.unlisted], resemblance)
        arrivals = [notices.unlisted_species(unlisted.species)]

    cutoffs = model.cutoffs(len(counted), options)
    barriers = (*arrivals, *obstacles(doubts, remarks))
    margins, other, odds = None, None, 0.0
    if model.open_set:
        judged = [leaf for leaf in leaves if model.organs.knows(leaf.organ)] or leaves
        margins = measure_margins(
            model.open_set, model.classifier, judged, counted, belief, strengths
        )
        odds = margins.odds
    reasons = (*barriers, *shortfall(margins, cutoffs, options.max_error))
    if margins:
        unknown = 1 - cutoffs.known(odds) * belief.named_mass
        other = OtherSpecies(_rounded(unknown), cutoffs.holds_other(margins.other, odds))
        margins = replace(margins, first=0) if barriers else margins

    probabilities = belief.probabilities * cutoffs.known(odds)
    members = np.flatnonzero(cutoffs.holds(strengths, odds))
    members = members[np.argsort(-belief.placed[members], kind="stable")]
    warnings = (*doubts, *arrivals, *sorted(remarks - set(doubts), key=repr))
    result = Result(
        confidence_set=tuple(_candidate(model.species[i], probabilities[i]) for i in members),
        confidence=options.confidence,
        set_probability=_rounded(probabilities[members].sum()),
        method=options.method,
        calibrated=not doubts,
        unfamiliar=counted[0].unfamiliar,
        common_taxon=common_taxon([model.species[index] for index in members]),
        leaves_used=len(counted),
        model=model.id,
        warnings=_worded(model, warnings),
        other_species=other,
        decision="review" if reasons else "accept",
        review_reasons=_worded(model, reasons),
        unknown_share=options.unknown_share,
        max_error=options.max_error,
        checklist=model.shortlist.name if model.shortlist else None,
        unlisted_species=unlisted,
        context_used=context_used,
    )
    unused = [reason and _worded(model, [reason])[0] for reason in unused]
    return Conclusion(result, tuple(unused), probabilities, strengths, margins)


def _believe(
    model: "Model", counted: Sequence[Evidence], options: Options, observation: Observation
) -> tuple[Belief, tuple[Context, ...]]:
    context, said = model.places.log_evidence(observation) if model.places else (None, ())
    shortlist = model.shortlist
    listed = shortlist.listed if shortlist else np.ones(len(model.species), np.bool_)
    rescaled = bool(shortlist and shortlist.group(len(counted), options))
    return Belief.of(_fuse(model, counted), context if said else None, listed, rescaled), said


def _fuse(model: "Model", leaves: Sequence[Evidence]) -> Posterior:
    stacked = np.stack([leaf.log_probabilities for leaf in leaves])
    weights = np.array([model.organs.weight(leaf.organ) for leaf in leaves])
    fused = fuse(tempered(stacked, weights), model.calibration.leaf_correlation)
    return Posterior(fused, len(leaves), fmean(leaf.threshold_offset for leaf in leaves))


def _doubts(
    model: "Model", counted: Sequence[Evidence], belief: Belief, level: float
) -> Iterator[Notice]:
    """The reasons why the level is not calibrated."""
    if counted[0].unfamiliar:
        yield notices.UNFAMILIAR
    if counted[0].untried_crowd:
        yield notices.UNTRIED_CROWD
    if all(notices.UNTRIED_KIND in leaf.warnings for leaf in counted):
        yield notices.UNTRIED_KIND
    if not any(model.organs.is_tried(leaf.organ) for leaf in counted):
        yield notices.untried_organs(str(leaf.organ) for leaf in counted)
    if doubt := model.recipe.doubt(len(counted), level):
        yield doubt
    elif belief.first in model.calibration.untraced_species:
        yield notices.UNTRACED_SPECIES


def _disagree(
    model: "Model", images: Sequence[Evidence], counted: Sequence[Evidence], belief: Belief
) -> bool:
    """On a page one dissenting leaf is enough, as pages often gather several plants."""
    if len(counted) < 2:
        return False
    whole, top = model.within(None), np.argmax(belief.seen.log_probabilities)
    claims = [
        model.recipe.strengths(model.hierarchy, _fuse(model, [leaf]), _DISSENT)[top]
        for leaf in counted
    ]
    dissents = ~whole.cutoffs(1, _DISSENT).holds(np.array(claims), 0)
    on_pages = {part for image in images for part in image.parts}
    on_a_page = np.array([leaf in on_pages for leaf in counted])
    return bool(dissents.mean() >= _DISSENTING_SHARE or dissents[on_a_page].any())


def _worded(model: "Model", said: Sequence[Notice]) -> tuple[Notice, ...]:
    return tuple(said if model.organs.leaves_only else map(notices.about_photos, said))


def _candidate(species: Species, probability: float) -> Candidate:
    return Candidate(
        species.name, _rounded(probability), species.family, species.common_name, species.taxon_id
    )


def _rounded(probability: float) -> float:
    return float(f"{probability:.6g}")

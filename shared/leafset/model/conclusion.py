"""From the evidence of a plant's leaves to its set and its decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from leafset.arrays import Floats, rows_of
from leafset.calibration import checklist as listing
from leafset.calibration.guarantees import (
    strengths,
)
from leafset.calibration.unknown_share import (
    vote,
)
from leafset.errors import OptionError
from leafset.model import notices
from leafset.model.belief import Belief
from leafset.model.contents import ModelContents
from leafset.model.decision import obstacles, shortfall, uncalibrated_because
from leafset.model.places import Context
from leafset.model.selection import remarks_on_unused, unused_because, with_originals
from leafset.names.common_names import translated
from leafset.names.species import (
    AcceptedTaxon,
    as_accepted,
    common_taxon,
    taxon_at,
)
from leafset.observations.observation import Observation
from leafset.options import Options
from leafset.results.margins import Margins
from leafset.results.result import Candidate, Notice, OtherSpecies, Result
from leafset.scoring.evidence import Evidence
from leafset.scoring.scorer import Scores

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
    model: ModelContents, images: Sequence[Evidence], options: Options, observation: Observation
) -> Conclusion:
    if not images:
        raise OptionError("no_images", "give at least one image of the plant")
    images = with_originals(images)
    organs, leaves = model.organs, [leaf for image in images for leaf in image.leaves]
    unused = unused_because(leaves, organs)
    usable = [at for at, reason in enumerate(unused) if reason is None]
    scores = Scores.of([leaves[at] for at in usable])
    belief, context_used = _believe(model, scores, options, observation)
    for at in compress(usable, ~belief.seen.counted):
        unused[at] = notices.unfamiliar_leaves(organs, 1)
    counted = [leaves[at] for at in compress(usable, belief.seen.counted)]
    caveats = tuple(
        uncalibrated_because(model.calibration, organs, counted, belief, options.confidence)
    )
    remarks = {
        *remarks_on_unused(leaves, unused, organs),
        *(warning for each in (*images, *leaves) for warning in each.warnings),
        *([notices.leaves_disagree(organs)] if _disagree(model, images, counted, belief) else []),
    }
    unlisted, arrivals = None, []
    if belief.unlisted is not None:
        unlisted = _candidate(
            model, belief.unlisted, np.exp(belief.seen.log_probabilities), options
        )
        arrivals = [notices.unlisted_species(unlisted.species)]

    claims = strengths(model.calibration, model.hierarchy, belief.posterior, options)
    claims, cut = belief.listed_strengths(claims), model.cutoffs(belief.seen.leaves, options)
    margins, other, odds = None, None, 0.0
    if model.calibration.unknown_species:
        margins = belief.margins(claims, vote_of(model, leaves))
        odds = margins.odds
        unknown = 1 - cut.known(odds) * belief.named_mass
        other = OtherSpecies(_rounded(unknown), cut.holds_other(margins.other, odds))
    barriers = (*arrivals, *obstacles(organs, belief, caveats, remarks))
    reasons = (*barriers, *shortfall(organs, margins, cut, options.max_error))
    if model.is_starter:
        caveats, reasons = (tuple(map(notices.from_the_starter, x)) for x in (caveats, reasons))

    probabilities = belief.probabilities * cut.known(odds)
    members = np.flatnonzero(cut.holds(claims, odds))
    members = members[np.argsort(-belief.placed[members], kind="stable")]
    taxon = None
    if margins and not barriers:
        taxon, margins = _higher_taxon(model, belief, margins, options)
    if not reasons:
        first = belief.first
        taxon = as_accepted(model.classified[first], _rounded(probabilities[first]))
    result = Result(
        confidence_set=tuple(
            _candidate(model, at, probabilities, options) for at in members.tolist()
        ),
        confidence=options.confidence,
        set_probability=_rounded(probabilities[members].sum()),
        method=options.method,
        calibrated=not caveats,
        unfamiliar=belief.seen.unfamiliar,
        common_taxon=common_taxon([model.classified[at] for at in members]),
        leaves_used=len(counted),
        model=model.id,
        warnings=(*caveats, *arrivals, *sorted(remarks - set(caveats), key=repr)),
        other_species=other,
        decision="review" if reasons else "accept",
        review_reasons=tuple(dict.fromkeys(reasons)),
        unknown_share=options.assumed_share,
        max_error=options.max_error,
        checklist=model.shortlist.name if model.shortlist else None,
        unlisted_species=unlisted,
        context_used=context_used,
        accepted_taxon=taxon,
    )
    margins = replace(margins, first=0) if margins and barriers else margins
    return Conclusion(result, tuple(unused), probabilities, claims, margins)


def vote_of(model: ModelContents, leaves: Sequence[Evidence]) -> float:
    judged = [leaf for leaf in leaves if model.organs.knows(leaf.organ)] or leaves
    return vote(model.calibration.table[1], judged)


def _higher_taxon(
    model: ModelContents, belief: Belief, margins: Margins, options: Options
) -> tuple[AcceptedTaxon | None, Margins]:
    """Also gives the margins, with those of the genus and the family."""
    rule = model.taxon_rule(belief.seen.leaves, options)
    answer = belief.higher_taxa(model.lineage, margins.odds, rule.species_counted)
    ((genus, family),) = answer.masses.tolist()
    kin = rule.kinship.of_strangers(answer)
    ((genus_kin, family_kin),) = kin.tolist()
    margins = replace(
        margins, genus=genus, genus_kin=genus_kin, family=family, family_kin=family_kin
    )
    if (found := rule.accepted(answer, kin)) and (
        name := taxon_at(model.classified[belief.first], found[0])
    ):
        return AcceptedTaxon(found[0], name, _rounded(found[1])), margins
    return None, margins


def _believe(
    model: ModelContents, leaves: Scores, options: Options, observation: Observation
) -> tuple[Belief, tuple[Context, ...]]:
    seen, shortlist = model.scorer.fuse(leaves), model.shortlist
    context, said = model.places.log_evidence(observation) if model.places else (None, ())
    listed = shortlist.listed if shortlist else np.ones(len(model.species), np.bool_)
    rescaled = bool(shortlist and listing.is_enough(shortlist.table, seen.leaves, options))
    return Belief.of(seen, context if said else None, listed, rescaled), said


def _disagree(
    model: ModelContents, images: Sequence[Evidence], counted: Sequence[Evidence], belief: Belief
) -> bool:
    """On a page one dissenting leaf is enough, as pages often gather several plants."""
    if len(counted) < 2:
        return False
    scores, top = Scores.of(counted), np.argmax(belief.seen.log_probabilities)
    alone = (model.scorer.fuse(rows_of(scores, at)) for at in np.arange(len(counted))[:, None])
    dissents = ~np.array([model.plain_set(each, _DISSENT)[top] for each in alone])
    on_pages = {part for image in images for part in image.parts}
    on_a_page = np.array([leaf in on_pages for leaf in counted])
    return bool(dissents.mean() >= _DISSENTING_SHARE or dissents[on_a_page].any())


def _candidate(
    model: ModelContents, position: int, probabilities: Floats, options: Options
) -> Candidate:
    species, probability = model.species[position], _rounded(probabilities[position])
    common = translated(options.language, species)
    return Candidate(
        species.name,
        probability,
        species.family,
        common.name,
        species.taxon_id,
        common_name_language=common.language,
    )


def _rounded(probability: float) -> float:
    return float(f"{probability:.6g}")

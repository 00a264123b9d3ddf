"""From a plant's leaves to its outcome. The library, the command and the services all end here."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from leafset.features.leaf import LeafFeatures
from leafset.model.conclusion import Conclusion
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.names.resolver import resolver_for
from leafset.observations.observation import NO_OBSERVATION, Observation, Organ
from leafset.options import Options
from leafset.results.name_check import NameCheck, NameStatus
from leafset.results.outcome import LeafOutcome, Part, PlantOutcome
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.wording import listed

_LEAF_FAILED = "leaf_failed"
_ALL_LEFT_OUT = Notice("no_images", "every leaf was left out; take one back")


@dataclass(frozen=True)
class WeighedLeaf:
    """`evidence` is None where the outcome has an error."""

    outcome: LeafOutcome
    evidence: Evidence | None


def leaf_outcome(
    path: str, features: LeafFeatures, organ: Organ | None = None, left_out: Container[int] = ()
) -> LeafOutcome:
    """Before its plant is concluded. `left_out` are positions among the parts, from 0."""
    parts = tuple(
        Part(part.outline, part.landmarks, left_out=position in left_out)
        for position, part in enumerate(features.parts)
    )
    seen = features.background, features.outline, features.landmarks
    return LeafOutcome(path, False, *seen, organ=organ, parts=parts)


def conclude_plant(
    model: Model,
    leaves: Sequence[WeighedLeaf],
    options: Options,
    label: str | None = None,
    about_labels: Sequence[Notice] = (),
    synonyms: Synonyms | None = None,
    observation: Observation = NO_OBSERVATION,
) -> PlantOutcome:
    """`label` is the name that the plant came with, which is checked against its set."""
    images = list(map(_to_count, leaves))
    if not any(images):
        outcomes = tuple(leaf.outcome for leaf in leaves)
        error = _ALL_LEFT_OUT if any(leaf.evidence for leaf in leaves) else None
        failed = PlantOutcome(None, outcomes, error=error, observation=observation)
        return account_for_failures(failed)
    conclusion = model.conclude(list(filter(None, images)), options, observation)
    check, strength = check_name(label, model, conclusion, synonyms) if label else (None, None)
    reasons = iter(conclusion.unused_because)

    def settled(leaf: WeighedLeaf, image: Evidence | None) -> LeafOutcome:
        own = [next(reasons) for _ in image.leaves] if image else []
        used, parts, counts = None in own, [], (reason is None for reason in own)
        for part, evidence in _parts(leaf):
            alone = model.conclude([evidence], options, observation).result
            parts.append(replace(part, used=not part.left_out and next(counts), result=alone))
        why = None if used else next(iter(own), None)
        return replace(leaf.outcome, used=used, parts=tuple(parts), unused_because=why)

    outcome = PlantOutcome(
        None,
        tuple(map(settled, leaves, images)),
        conclusion.result,
        name_check=check,
        margins=conclusion.margins and replace(conclusion.margins, label=strength),
        observation=observation,
    )
    return account_for_failures(outcome, about_labels)


def plant_vote(model: Model, leaves: Sequence[WeighedLeaf]) -> float | None:
    return model.vote(list(filter(None, map(_to_count, leaves))))


def _parts(leaf: WeighedLeaf) -> list[tuple[Part, Evidence]]:
    weighed = leaf.evidence.tagged(leaf.outcome.organ).parts if leaf.evidence else ()
    # A caller that shows no outlines need not have read them.
    parts = leaf.outcome.parts or [Part(None, None)] * len(weighed)
    return list(zip(parts, weighed, strict=False))


def _to_count(leaf: WeighedLeaf) -> Evidence | None:
    """With its tag, and without the parts that a person left out."""
    if leaf.evidence is None or not leaf.evidence.parts:
        return leaf.evidence and leaf.evidence.tagged(leaf.outcome.organ)
    kept = tuple(evidence for part, evidence in _parts(leaf) if not part.left_out)
    return replace(leaf.evidence, parts=kept) if kept else None


def account_for_failures(
    outcome: PlantOutcome, about_labels: Sequence[Notice] = ()
) -> PlantOutcome:
    """A plant goes on without its failed leaves, and fails only if they all do.

    It can be applied again after the outcome's leaves have changed.
    """
    errors = [leaf.error for leaf in outcome.leaves if leaf.error]
    if outcome.result is None:
        if len(errors) < len(outcome.leaves):
            return outcome
        messages = "; ".join(error.message for error in errors)
        return replace(outcome, error=Notice(errors[0].code, messages))
    warnings = (
        *(warning for warning in outcome.result.warnings if warning.code != _LEAF_FAILED),
        *(Notice(_LEAF_FAILED, f"left out {error.message}") for error in errors),
        *about_labels,
    )
    return replace(outcome, result=replace(outcome.result, warnings=warnings))


def check_name(
    label: str, model: Model, conclusion: Conclusion, synonyms: Synonyms | None = None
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

"""From a collection's leaves to a model's evidence about each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from leafset.datasets.collection import Leaf
from leafset.errors import ImageError
from leafset.evaluation.cases import Case, TrainingImages
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import FirstLook, LeafSource
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver
from leafset.observations.observation import Organ, with_photos
from leafset.options import Background
from leafset.results.outcome import LeafOutcome
from leafset.results.result import Notice
from leafset.workflows.conclusion import WeighedLeaf, leaf_outcome
from leafset.workflows.photo_files import taken
from leafset.workflows.progress import Progress, quietly, tracked


def extract_leaves(
    spec: ExtractorSpec,
    leaves: Sequence[Leaf],
    background: Background = "auto",
    *,
    cached: bool = False,
    model: Model | None = None,
    progress: Progress = quietly,
) -> Iterator[LeafFeatures | ImageError]:
    sources = [
        LeafSource(leaf.path, leaf.read, leaf.marks, leaf.size, leaf.organ) for leaf in leaves
    ]
    extracted = extract_sources(spec, sources, background, cached=cached, model=model)
    return tracked(extracted, "Reading leaves", len(leaves), progress)


def extract_sources(
    spec: ExtractorSpec,
    sources: Sequence[LeafSource],
    background: Background,
    *,
    cached: bool = False,
    model: Model | None = None,
) -> Iterator[LeafFeatures | ImageError]:
    """A cascade's second encoder sees the leaves that leave `model` in doubt, or else all."""
    extract = partial(extract_many, background=background, cached=cached)
    if model is None or spec.second_encoder is None:
        return extract(spec, sources)

    def looked_at(source: LeafSource, seen: LeafFeatures | ImageError) -> LeafSource:
        wanted = model.in_doubt(seen) if isinstance(seen, LeafFeatures) else ()
        return replace(source, first_look=FirstLook(seen, wanted))

    return extract(spec, map(looked_at, sources, extract(spec.stages[0], sources)))


def weigh(
    model: Model, path: str, seen: LeafFeatures | ImageError, organ: Organ | None = None
) -> WeighedLeaf:
    if isinstance(seen, ImageError):
        error = Notice(seen.code, seen.message)
        return WeighedLeaf(LeafOutcome(path, error=error, organ=organ), None)
    return WeighedLeaf(leaf_outcome(path, seen, organ), model.weigh(seen))


def weigh_cases(
    model: Model,
    leaves: Sequence[Leaf],
    background: Background = "auto",
    *,
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> list[Case]:
    """One case per labelled leaf, through the feature cache."""
    resolver = Resolver(model.species, synonyms)
    extracted = extract_leaves(
        model.spec, leaves, background, cached=True, model=model, progress=progress
    )
    training = TrainingImages(model.sample) if model.sample else None
    checked = set(model.calibration.checked_leaves)
    cases = []
    for number, (leaf, item) in enumerate(zip(leaves, extracted, strict=True)):
        weighed, meaning = weigh(model, leaf.path, item), resolver.resolve(leaf.species or "")
        was_trained_on = False
        if weighed.evidence and isinstance(item, LeafFeatures):
            was_checked = any(part.fingerprint in checked for part in weighed.evidence.leaves)
            was_trained_on = was_checked or bool(training and training.hold(item, weighed.evidence))
        cases.append(
            Case(
                species=meaning.species or meaning.name.canonical,
                classes=meaning.classes,
                plant=leaf.plant_id or number,
                evidence=() if weighed.evidence is None else (weighed.evidence.tagged(leaf.organ),),
                view=(leaf.field("view") or "").lower() or None,
                photographer=leaf.field("photographer"),
                leaves=(leaf,),
                failures=(weighed.outcome.error,) if weighed.outcome.error else (),
                observation=with_photos(
                    leaf.observation.as_given, [(taken(leaf), weighed.outcome.background)]
                ),
                was_trained_on=was_trained_on,
            )
        )
    return cases

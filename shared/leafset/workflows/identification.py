"""From plants to their outcomes, as a stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leafset.calibration.unknown_share import Votes
from leafset.datasets.collection import Plant
from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.observations.observation import Observation, with_photos
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results.outcome import PlantOutcome
from leafset.workflows.conclusion import WeighedLeaf, conclude_plant, label_warnings, plant_vote
from leafset.workflows.photo_files import taken
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import extract_leaves, weigh

SURVEYED_PLANTS = 1000
"""More would hardly move the unknown share, and would hold back the first answers."""

_Read = tuple[list[WeighedLeaf], list[LeafFeatures], Observation]


@dataclass(frozen=True)
class Identified:
    position: int
    outcome: PlantOutcome
    features: Sequence[LeafFeatures]
    """Of those of its images that could be read."""


def identify_plants(
    model: Model,
    plants: Sequence[Plant],
    options: Options = DEFAULT_OPTIONS,
    *,
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> Iterator[Identified]:
    """One outcome per plant, in order, each as soon as it is final.

    To settle an unknown share of `auto`, plants from all over the collection are read first.
    """
    count = min(len(plants), SURVEYED_PLANTS) if options.unknown_share == "auto" else 0
    surveyed = [step * len(plants) // count for step in range(count)]
    order = dict.fromkeys([*surveyed, *range(len(plants))])
    leaves = [leaf for at in order for leaf in plants[at].leaves]
    extracted = extract_leaves(
        model.spec, leaves, options.background, model=model, progress=progress
    )

    def read(at: int) -> _Read:
        seen = [(leaf, next(extracted)) for leaf in plants[at].leaves]
        weighed = [weigh(model, leaf.path, own, leaf.organ) for leaf, own in seen]
        photos = (
            (taken(leaf), x.outcome.background) for (leaf, _), x in zip(seen, weighed, strict=True)
        )
        features = [own for _, own in seen if isinstance(own, LeafFeatures)]
        return weighed, features, with_photos(plants[at].observation, list(photos))

    def outcome(at: int, seen: _Read, options: Options) -> Identified:
        plant, (weighed, features, observation) = plants[at], seen
        warnings = label_warnings(plant.labels, synonyms)
        found = conclude_plant(
            model, weighed, options, plant.species, warnings, synonyms, observation
        )
        found = replace(found, plant_id=plant.plant_id, label=plant.species, columns=plant.columns)
        return Identified(at, found, features)

    ahead: dict[int, _Read] = {}
    votes, interrupt = [], None
    try:
        for at in surveyed:
            ahead[at] = read(at)
            if (vote := plant_vote(model, ahead[at][0])) is not None:
                votes.append(vote)
    except KeyboardInterrupt as error:
        # What was read is still answered.
        interrupt = error
    settled = model.settled(options, Votes.of(votes))
    for at in list(ahead) if interrupt else range(len(plants)):
        yield outcome(at, ahead.pop(at) if at in ahead else read(at), settled)
    if interrupt:
        raise interrupt

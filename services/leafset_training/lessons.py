"""What a client's stored plants teach: under which names, and what the base is to unlearn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from leafset.evaluation.comparison import NamedPlant
from leafset.features.leaf import LeafFeatures
from leafset.model.carried import image_key
from leafset.model.model import Model
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Specimen
from leafset_platform.trainings.records import Learned, Order
from leafset_platform.trainings.selection import classified
from leafset_training.stored import StoredPlant


@dataclass(frozen=True)
class Lessons:
    plants: Mapping[str, NamedPlant]
    specimens: Mapping[str, Sequence[Specimen]]
    """For each of `plants`, one for each of its photos."""
    retracted: Sequence[str]
    """The plants that the base learned, and that no longer have a name to learn."""
    forget: Sequence[LeafFeatures]


def gather_lessons(
    stored: Sequence[StoredPlant],
    base: Model,
    learned: Mapping[str, Learned],
    taxonomy: Taxonomy,
    order: Order,
    notices: list[Notice],
) -> Lessons:
    images = [leaf for plant in stored if plant.name for leaf, _ in plant.images]
    specimens: dict[str, list[Specimen]] = defaultdict(list)
    for specimen in classified(images, base, taxonomy, order, notices):
        specimens[str(specimen.leaf.plant_id)].append(specimen)
    named = [
        replace(plant, name=specimens[plant.id][0].species if plant.id in specimens else None)
        for plant in stored
    ]
    plants = {
        plant.id: NamedPlant(str(plant.name), tuple(x for _, x in plant.images), plant.observation)
        for plant in _undisputed(named, notices)
    }
    # A label that an earlier training counted still stands, until a person says otherwise.
    retracted = [
        plant
        for plant in stored
        if plant.id in learned
        and plant.id not in plants
        and (learned[plant.id].determined or plant.answered_at or plant.name)
    ]
    forget = [photo.features for plant in retracted for _, photo in plant.images]
    forget += [
        part
        for plant in stored
        if plant.id in learned
        for _, photo in plant.images
        for number, part in enumerate(photo.features.parts)
        if number in photo.left_out
    ]
    return Lessons(plants, specimens, [plant.id for plant in retracted], forget)


def _undisputed(plants: Sequence[StoredPlant], notices: list[Notice]) -> list[StoredPlant]:
    """Where plants share an image, the latest answer holds, and labels that differ do not.

    A plant that only repeats the images of others is left out too.
    """
    claims: dict[int, list[StoredPlant]] = defaultdict(list)
    for plant in plants:
        if plant.name or plant.answered_at:
            for key in _image_keys(plant):
                claims[key].append(plant)
    standing: dict[int, set[str | None]] = {}
    for key, rivals in claims.items():
        latest = max(rival.answered_at or 0 for rival in rivals)
        standing[key] = {rival.name for rival in rivals if (rival.answered_at or 0) == latest}

    kept, overruled, seen = [], [], set[int]()
    for plant in (plant for plant in plants if plant.name):
        keys = _image_keys(plant)
        if any(standing[key] != {plant.name} for key in keys):
            overruled.append(plant.id)
        elif not keys <= seen:
            kept.append(plant)
            seen |= keys
    if overruled:
        message = (
            f"left out {counted(len(overruled), 'plant')} with an image that has another answer "
            f"in another identification: {listed(overruled)}"
        )
        notices.append(Notice("conflicting_duplicates", message))
    return kept


def _image_keys(plant: StoredPlant) -> set[int]:
    return {image_key(leaf) for _, photo in plant.images for leaf in photo.leaves}

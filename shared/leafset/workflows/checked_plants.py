"""Which named plants can check a model: those that it never saw, under names that it can judge."""

from collections.abc import Collection as Among
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from leafset.datasets.collection import Collection
from leafset.errors import ImageError
from leafset.evaluation.cases import Case, TrainingImages
from leafset.evaluation.comparison import NamedPlant, Photo
from leafset.model.model import Model
from leafset.model.selection import usable_leaves, with_originals
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver
from leafset.observations.observation import combined, with_photos
from leafset.options import Background
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.training.checked import CheckedPlant
from leafset.wording import counted, listed
from leafset.workflows.duplicates import without_duplicates
from leafset.workflows.labels import Naming, Specimen, classify, labelled_leaves
from leafset.workflows.learning import unseen_plants
from leafset.workflows.photo_files import taken
from leafset.workflows.progress import Progress
from leafset.workflows.weighing import extract_leaves

TRAINING_PLANTS = "training_images"


@dataclass(frozen=True, eq=False)
class Individual:
    """The records that may be of one plant."""

    number: int
    records: Sequence[NamedPlant]
    classes: tuple[str, ...]
    """The model's answers that would be right. None would, for a species that it lacks."""

    @property
    def species(self) -> str:
        return self.records[0].species

    def cases(self, model: Model) -> list[Case]:
        """One for each record."""
        return [
            Case(
                self.species,
                self.classes,
                self.number,
                _weighed(model, x),
                observation=x.observation,
            )
            for x in self.records
        ]

    def checked(self, model: Model) -> list[CheckedPlant]:
        """With the leaves that would count, were the records sent to be identified."""
        plants = []
        for record in self.records:
            images = with_originals(_weighed(model, record))
            counts = usable_leaves([x for image in images for x in image.leaves], model.organs)
            given = [(leaf, photo.organ) for photo in record.photos for leaf in photo.leaves]
            leaves, tags = zip(*compress(given, counts), strict=True)
            plants.append(CheckedPlant(self.species, leaves, tags, 1 / len(self.records)))
        return plants


def read_plants(
    model: Model,
    collection: Collection,
    notices: list[Notice],
    failures: list[Notice],
    *,
    synonyms: Synonyms,
    background: Background,
    trust_ids: bool,
    progress: Progress,
) -> dict[str, NamedPlant]:
    """By plant id, or by path for an image that has none."""
    labelled = labelled_leaves(collection, notices)
    specimens = classify(labelled, Naming(synonyms), notices, keep_genera=True)
    specimens = _traced(model, without_duplicates(specimens, notices), notices, trust_ids)
    leaves = [specimen.leaf for specimen in specimens]
    extracted = extract_leaves(model.spec, leaves, background, cached=True, progress=progress)
    images: dict[str, list[tuple[Specimen, Photo]]] = {}
    for at, (specimen, item) in enumerate(zip(specimens, extracted, strict=True)):
        if isinstance(item, ImageError):
            failures.append(Notice(item.code, item.message))
        else:
            key = specimen.plant or f"{at}:{specimen.leaf.path}"
            images.setdefault(key, []).append((specimen, Photo(item, specimen.organ)))
    return {
        key: NamedPlant(
            own[0][0].species,
            tuple(photo for _, photo in own),
            with_photos(
                combined(specimen.observation for specimen, _ in own),
                [(taken(specimen.leaf), photo.features.background) for specimen, photo in own],
            ),
        )
        for key, own in images.items()
    }


def individuals(
    model: Model,
    plants: Mapping[str, NamedPlant],
    notices: list[Notice],
    *,
    synonyms: Synonyms | None = None,
    learned: Among[str] = (),
    trust_ids: bool = False,
) -> list[Individual]:
    """`learned` are the ids of plants that the model was fitted on, perhaps by other images."""
    resolver = Resolver(model.species, synonyms)
    plants = _of_known_organs(model, _named_as_classes(resolver, plants, notices), notices)
    if not plants:
        return []
    if model.sample:
        training = TrainingImages(model.sample)
        learned = {*learned, *(x for x in plants if _has_copy(training, model, plants[x]))}
    elif any(species.leaves for species in model.species):
        message = (
            "this model carries no features, so its training plants cannot be recognised; the "
            "level holds only if none of them is among these"
        )
        notices.append(Notice("training_images_unknown", message))
    groups, _ = unseen_plants(model, plants, learned, trust_ids=trust_ids)
    if seen := sorted(plants.keys() - {key for group in groups for key in group}):
        message = (
            f"left out {counted(len(seen), 'plant')} that the model was trained on, going by an "
            f"equal or near-identical image, the id, or the observer and place: {listed(seen)}"
        )
        notices.append(Notice(TRAINING_PLANTS, message))
    if (records := sum(map(len, groups))) > len(groups):
        message = (
            f"{records:,} records count as {counted(len(groups), 'plant')}, as some share their "
            "species, observer and place, or have near-identical images"
        )
        notices.append(Notice("records_grouped", message))
    return [
        Individual(number, own, resolver.resolve(own[0].species).classes)
        for number, own in enumerate([plants[key] for key in group] for group in groups)
    ]


def _traced(
    model: Model, specimens: list[Specimen], notices: list[Notice], trust_ids: bool
) -> list[Specimen]:
    """An image that names no plant may be another leaf of a training plant, and would flatter."""
    untraced = [x.leaf.path for x in specimens if not (x.plant or x.observation.place)]
    if not untraced:
        return specimens
    images = counted(len(untraced), "image")
    if trust_ids or model.is_starter or not any(species.leaves for species in model.species):
        message = (
            f"each of {images} without a plant id counts as a plant; if some share a plant, the "
            "level is less steady than is said"
        )
        notices.append(Notice("no_plant_ids", message))
        return specimens
    message = (
        f"left out {images} without a plant id, which may be of the model's training plants: "
        f"{listed(untraced, 3)}. Add a plant_id column or a folder per plant or, if each shows a "
        "new plant, give --trust-ids"
    )
    notices.append(Notice("no_plant_ids", message))
    return [specimen for specimen in specimens if specimen.plant or specimen.observation.place]


def _named_as_classes(
    resolver: Resolver, plants: Mapping[str, NamedPlant], notices: list[Notice]
) -> dict[str, NamedPlant]:
    """A misspelt name would pass a known species off as one that the model lacks."""
    names, unclear = {}, []
    for label in sorted({plant.species for plant in plants.values()}):
        meaning = resolver.resolve(label)
        if meaning.species and not meaning.name.qualifier:
            names[label] = meaning.species
        elif meant := resolver.resembling(meaning):
            unclear.append(f"{label} (for {meant}?)")
        elif meaning.is_sure_species and len(meaning.classes) < 2:
            names[label] = (*meaning.classes, meaning.name.canonical)[0]
        else:
            unclear.append(label)
    if unclear:
        left_out = counted(sum(plant.species not in names for plant in plants.values()), "plant")
        message = f"left out {left_out} named too broadly, or perhaps misspelt: {listed(unclear)}"
        notices.append(Notice("unclear_names", message))
    return {
        key: replace(x, species=names[x.species]) for key, x in plants.items() if x.species in names
    }


def _of_known_organs(
    model: Model, plants: Mapping[str, NamedPlant], notices: list[Notice]
) -> dict[str, NamedPlant]:
    kept = {
        key: tuple(photo for photo in plant.photos if model.organs.knows(photo.organ))
        for key, plant in plants.items()
    }
    if lost := sum(len(plants[key].photos) - len(photos) for key, photos in kept.items()):
        message = f"left out {counted(lost, 'image')} of organs that the model was not trained on"
        notices.append(Notice("unseen_organ", message))
    return {key: replace(plants[key], photos=photos) for key, photos in kept.items() if photos}


def _has_copy(training: TrainingImages, model: Model, plant: NamedPlant) -> bool:
    return any(map(training.hold, [photo.kept for photo in plant.photos], _weighed(model, plant)))


def _weighed(model: Model, plant: NamedPlant) -> tuple[Evidence, ...]:
    return tuple(model.weigh(photo.kept).tagged(photo.organ) for photo in plant.photos)

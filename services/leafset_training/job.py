"""One training, from the stored plants to a model file. It runs in a child, and writes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from leafset.errors import ImageError, ModelError
from leafset.features.leaf import LeafFeatures
from leafset.model.file import model_to_bytes
from leafset.model.model import Model
from leafset.model.sources import Source, tallied
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Specimen, describe_species, sources_of
from leafset.workflows.learning import LearningPlan, learn, plan_learning
from leafset.workflows.pictures import credited_pictures
from leafset.workflows.progress import Progress, quietly, tracked
from leafset_platform.clients.records import client_name
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.lifecycle import Product
from leafset_platform.trainings.records import Learned, Order, Usage, learned_by
from leafset_platform.trainings.selection import nothing_to_learn
from leafset_training.lessons import Lessons, gather_lessons
from leafset_training.stored import PlantReader


def run_job(deployment: Deployment, order: Order, progress: Progress) -> Product:
    database = deployment.database
    base_name = deployment.models.find(order.base_id, order.client_id).name
    base, taxonomy = _load(deployment, order.base_id), taxonomy_of(database, order.client_id)
    learned = learned_by(database, order.client_id, base.id)
    reader, notices = PlantReader(deployment, order, base.spec), list[Notice]()
    stored = reader.read(learned, progress)
    lessons = gather_lessons(stored, base, learned, taxonomy, notices)
    if not lessons.plants:
        raise nothing_to_learn(order, [x.name for x in stored if x.name and x.images])

    progress("Choosing plants to compare on", 0, 1)
    base = _without_doubtful_pictures(base, lessons, learned)
    plan = plan_learning(
        base, lessons.plants, order.holdout, learned=learned, forget=lessons.forget
    )
    new = [x for each in plan.taught if each not in learned for x in lessons.specimens[each]]
    # With the client's name in it, no two clients' models can have one id.
    whose = f"{counted(len(plan.taught), 'plant')} of {client_name(database, order.client_id)}"
    model, comparison = learn(
        plan,
        species=_describe(plan, lessons, taxonomy),
        description=f"{base_name}, extended with {whose}",
        pictures=_pictures(plan, lessons, progress),
        sources=tallied(sources_of(new)),
        synonyms=taxonomy,
        progress=progress,
    )

    determined = {plant.id for plant in stored if plant.answered_at}
    retracted = set(lessons.retracted)
    return Product(
        model_to_bytes(model),
        comparison,
        Usage(
            plants=len(plan.taught),
            images=sum(len(plant.photos) for plant in plan.taught.values()),
            held_out=len(plan.held_out),
            images_read_again=reader.images_read_again,
        ),
        [*notices, *_remarks(reader, plan, model)],
        {each: how for each, how in learned.items() if each not in retracted}
        | {each: Learned(plant.species, each in determined) for each, plant in plan.taught.items()},
    )


def _load(deployment: Deployment, model_id: str) -> Model:
    try:
        return deployment.models.load(model_id)
    except Outage as outage:
        if outage.part != "model":
            raise
        # Unlike a server that is down, a lost file does not come back by waiting.
        raise ModelError("model_not_found", outage.message) from None


def _without_doubtful_pictures(
    base: Model, lessons: Lessons, learned: Mapping[str, Learned]
) -> Model:
    """A species' pictures may show a plant that has since been given another name, or none."""
    doubted = {learned[plant_id].species for plant_id in lessons.retracted} | {
        learned[plant_id].species
        for plant_id, plant in lessons.plants.items()
        if plant_id in learned and learned[plant_id].species != plant.species
    }
    return replace(base, pictures={k: v for k, v in base.pictures.items() if k not in doubted})


def _describe(plan: LearningPlan, lessons: Lessons, taxonomy: Taxonomy) -> dict[str, Species]:
    """By the client's taxonomy and, where that is silent, by its manifests."""
    described = describe_species([x for each in plan.taught for x in lessons.specimens[each]])
    return {
        name: replace(taxonomy.rename_species(species), name=name, taxon_id=species.taxon_id)
        for name, species in described.items()
    }


def _pictures(
    plan: LearningPlan, lessons: Lessons, progress: Progress
) -> dict[str, tuple[tuple[bytes, Source | None], ...]]:
    wanted: dict[str, list[tuple[Specimen, LeafFeatures]]] = defaultdict(list)
    for plant_id, plant in plan.taught.items():
        if not plan.base.pictures.get(plant.species):
            pairs = zip(lessons.specimens[plant_id], plant.photos, strict=True)
            # A page from which a leaf was left out may show another species too.
            wanted[plant.species] += [
                (x, photo.features) for x, photo in pairs if not photo.left_out
            ]
    pictures: dict[str, tuple[tuple[bytes, Source | None], ...]] = {}
    for images in tracked(wanted.values(), "Making pictures", len(wanted), progress):
        # A plant may have been deleted since it was read, and a model can do without pictures.
        with suppress(ImageError):
            pictures |= credited_pictures([x for x, _ in images], [x for _, x in images], quietly)
    return pictures


def _remarks(reader: PlantReader, plan: LearningPlan, model: Model) -> Iterator[Notice]:
    if failures := [failure.message for failure in reader.failures]:
        skipped = counted(len(failures), "image")
        yield Notice("images_skipped", f"skipped {skipped}: {listed(failures, 3)}")
    taught = {plant.species for plant in plan.taught.values()}
    if lone := [each.name for each in model.species if each.plants == 1 and each.name in taught]:
        message = (
            f"the level cannot be checked for a species with one plant: {listed(lone)}. Records "
            "that may be of one plant, such as those from one place, count once"
        )
        yield Notice("few_plants", message)

"""One training, from the stored plants to a model file. It runs in a child, and writes nothing."""

from collections.abc import Mapping
from dataclasses import replace

from leafset.datasets.credits import source_of
from leafset.errors import ModelError
from leafset.evaluation.verdict import verdict_on
from leafset.model.file import model_to_bytes
from leafset.model.model import Model
from leafset.model.provenance import without_plants
from leafset.model.sources import Source, tallied
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.wording import counted
from leafset.workflows.labels import Specimen, describe_species
from leafset.workflows.learning import LearningPlan, learn, lost_calibration, plan_learning
from leafset.workflows.progress import Progress
from leafset_platform.clients.records import client_name
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.erasure import erased_from
from leafset_platform.trainings.lifecycle import Product
from leafset_platform.trainings.pictures import digest_of, sources_of_photos
from leafset_platform.trainings.records import Learned, Order, Usage, learned_by
from leafset_platform.trainings.selection import nothing_to_learn
from leafset_training.calibration import calibrate_on_audit
from leafset_training.lessons import Lessons, gather_lessons
from leafset_training.names import model_of_names
from leafset_training.pictures import new_outlines, new_pictures, with_lasting_pictures
from leafset_training.stored import PlantReader

_NO_SOURCE = Source("", "")


def run_job(deployment: Deployment, order: Order, progress: Progress) -> Product:
    if order.kind == "names":
        return model_of_names(deployment, order, progress)
    database = deployment.database
    base_name = deployment.models.find(order.base_id, order.client_id).name
    base, taxonomy = _load(deployment, order.base_id), taxonomy_of(database, order.client_id)
    if order.kind == "calibration":
        return calibrate_on_audit(deployment, order, base, base_name, progress)
    erased = erased_from(database, order.client_id, base)
    learned = learned_by(database, order.client_id, base.id)
    learned = {each: how for each, how in learned.items() if each not in erased}
    reader, notices = PlantReader(deployment, order, base.spec), list[Notice]()
    stored = reader.read(learned, progress)
    lessons = gather_lessons(stored, base, learned, taxonomy, order, notices)
    if not (lessons.plants or erased):
        raise nothing_to_learn(order, [x.name for x in stored if x.name and x.images], notices)

    progress("Choosing plants to compare on", 0, 1)
    base = with_lasting_pictures(
        database, order.client_id, base, _species_touched(lessons, learned)
    )
    base = without_plants(base, erased)
    plan = plan_learning(
        base, lessons.plants, order.holdout, learned=learned, forget=lessons.forget
    )
    new = [x for each in plan.taught if each not in learned for x in lessons.specimens[each]]
    taught = (str(x.leaf.entry) for each in plan.taught for x in lessons.specimens[each])
    photos = sources_of_photos(database, taught)
    pictures = new_pictures(plan, lessons, photos, progress)
    # With the client's name in it, no two clients' models can have one id.
    whose = f"{counted(len(plan.taught), 'plant')} of {client_name(database, order.client_id)}"
    model, comparison = learn(
        plan,
        species=_describe(plan, lessons, taxonomy),
        description=f"{base_name}, extended with {whose}",
        pictures={name: [(x.jpeg, x.source) for x in own] for name, own in pictures.items()},
        outlines=new_outlines(plan, lessons),
        sources=tallied(_source(specimen, photos) for specimen in new),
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
        [*notices, *reader.remarks(), *lost_calibration(base)],
        {each: how for each, how in learned.items() if each not in retracted}
        | {each: Learned(plant.species, each in determined) for each, plant in plan.taught.items()},
        {digest_of(x.jpeg): x.leaf_id for own in pictures.values() for x in own},
        verdict_on(model, {plant.species for plant in plan.taught.values()}),
    )


def _load(deployment: Deployment, model_id: str) -> Model:
    try:
        return deployment.models.load(model_id)
    except Outage as outage:
        if outage.part != "model":
            raise
        # Unlike a server that is down, a lost file does not come back by waiting.
        raise ModelError("model_not_found", outage.message) from None


def _species_touched(lessons: Lessons, learned: Mapping[str, Learned]) -> set[str]:
    """Those that are taught, and those that had a plant which has another name now, or none."""
    before = (learned[x].species for x in (*lessons.plants, *lessons.retracted) if x in learned)
    return {*before, *(plant.species for plant in lessons.plants.values())}


def _source(specimen: Specimen, photos: Mapping[str, Source]) -> Source:
    """Public keys can read a model's sources, so these name only people whom a manifest credits."""
    stated, photo = source_of(specimen.leaf) or _NO_SOURCE, photos.get(str(specimen.leaf.entry))
    return replace(stated, licence=photo.licence) if photo and photo.licence else stated


def _describe(plan: LearningPlan, lessons: Lessons, taxonomy: Taxonomy) -> dict[str, Species]:
    """By the client's taxonomy and, where that is silent, by its manifests."""
    described = describe_species([x for each in plan.taught for x in lessons.specimens[each]])
    return {
        name: replace(taxonomy.rename_species(species), name=name, taxon_id=species.taxon_id)
        for name, species in described.items()
    }

"""One calibration, from the plants of a blind audit to a model file."""

from dataclasses import replace

from leafset.evaluation.comparison import NamedPlant
from leafset.model.file import model_to_bytes
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.calibrating import calibrate_model, check_enough
from leafset.workflows.checked_plants import individuals
from leafset.workflows.progress import Progress
from leafset_platform.clients.records import client_name
from leafset_platform.deployment import Deployment
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.audited import audited_plants
from leafset_platform.trainings.lifecycle import Product
from leafset_platform.trainings.records import Order, learned_by
from leafset_training.pictures import with_lasting_pictures
from leafset_training.stored import PlantReader


def calibrate_on_audit(
    deployment: Deployment, order: Order, base: Model, base_name: str, progress: Progress
) -> Product:
    database, client_id = deployment.database, order.client_id
    audited, reader = audited_plants(database, client_id), PlantReader(deployment, order, base.spec)
    plants = {}
    for plant in reader.read_only(sorted(audited), progress):
        audit = audited[plant.id]
        photos = tuple(photo for leaf, photo in plant.images if leaf.entry in audit.leaf_ids)
        plants[plant.id] = NamedPlant(audit.species, photos, plant.observation)

    # It has learned all that its base did, which a later training or an erasure must know.
    learned, notices = learned_by(database, client_id, base.id), list(reader.remarks())
    taxonomy = taxonomy_of(database, client_id)
    checked = individuals(base, plants, notices, synonyms=taxonomy, learned=learned)
    check_enough(base, checked, DEFAULT_OPTIONS.confidence, notices)
    source = f"the blind audit of {client_name(database, client_id)}"
    base = with_lasting_pictures(database, client_id, base, ())
    base = replace(base, description=f"{base_name}, calibrated on {source}")
    model, report = calibrate_model(base, checked, source, progress=progress)
    return Product(model_to_bytes(model), None, None, notices, learned, {}, calibration=report)

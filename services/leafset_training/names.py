"""One model from the names of a stored checklist, with no photo."""

from dataclasses import replace

from leafset.model.file import model_to_bytes
from leafset.workflows.plan import TrainingOptions, plan_training
from leafset.workflows.progress import Progress
from leafset.workflows.training import run_training
from leafset_platform.checklists.records import read_checklist
from leafset_platform.clients.records import client_name
from leafset_platform.deployment import Deployment
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.lifecycle import Product
from leafset_platform.trainings.records import Order


def model_of_names(deployment: Deployment, order: Order, progress: Progress) -> Product:
    assert order.names
    database, client_id = deployment.database, order.client_id
    checklist = read_checklist(database, client_id, order.names)
    taxonomy, client = taxonomy_of(database, client_id), client_name(database, client_id)
    progress("Loading the encoder", 0, 1)
    options = TrainingOptions(
        names=checklist,
        encoder=order.encoder,
        synonyms=taxonomy,
        # With the client's name in it, no two clients' models can have one id.
        description=f"The checklist {checklist.name} of {client}, by name",
    )
    plan = plan_training(None, options)
    # The taxonomy's common names help the encoder.
    described = [replace(taxonomy.rename_species(x), name=x.name) for x in plan.listed]
    training = run_training(replace(plan, listed=described), progress)
    file = model_to_bytes(training.model)
    return Product(file, None, None, training.notices, {}, {}, training.verdict)

"""Carries out a training plan: features, the fit, the audit and the holdout's evaluation."""

from dataclasses import dataclass, replace
from functools import partial

from leafset.errors import ImageError
from leafset.evaluation.cases import weigh_cases
from leafset.evaluation.metrics import Evaluation, evaluate_cases
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import spec_for
from leafset.model.model import Model
from leafset.results import Notice
from leafset.training.fit import TrainingLeaves, fit_model
from leafset.workflows.audit import AuditRow, PlantAuditRow, audit_labels, audit_plants
from leafset.workflows.labels import Specimen, describe_species
from leafset.workflows.pictures import reference_pictures
from leafset.workflows.plan import TrainingPlan, check_species
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import extract_leaves


@dataclass(frozen=True)
class Training:
    """A new model. `failures` are the images that were skipped; `notices` concern the data."""

    model: Model
    holdout: Evaluation | None
    audit: tuple[AuditRow, ...]
    failures: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    plant_audit: tuple[PlantAuditRow, ...] = ()


def run_training(plan: TrainingPlan, progress: Progress = quietly) -> Training:
    options, failures = plan.options, list(plan.failures)
    spec = spec_for(options.recipe)
    leaves = [specimen.leaf for specimen in plan.training]
    extracted = extract_leaves(spec, leaves, options.background, cached=True, progress=progress)
    specimens: list[Specimen] = []
    features: list[LeafFeatures] = []
    for specimen, item in zip(plan.training, extracted, strict=True):
        if isinstance(item, ImageError):
            failures.append(Notice(item.code, item.message))
        else:
            specimens.append(specimen)
            features.append(item)
    check_species(specimens, failures)
    notices = plan.notices + [
        Notice("species_dropped", f"{species} is not in the model, as none of its images is usable")
        for species in sorted(plan.species - {specimen.species for specimen in specimens})
    ]

    fit = fit_model(
        TrainingLeaves(features, [s.species for s in specimens], [s.plant for s in specimens]),
        spec,
        describe_species(specimens),
        seed=options.seed,
        description=options.description,
        credit=options.credit,
        pictures=reference_pictures(specimens, features, progress) if options.pictures else {},
        progress=partial(progress, "Fitting"),
    )

    holdout = None
    if plan.held_out:
        held = [replace(s.leaf, species=s.species, plant_id=s.plant) for s in plan.held_out]
        cases = weigh_cases(fit.model, held, options.background, progress=progress)
        holdout = evaluate_cases(fit.model, cases)
        failures += holdout.failures
    audit, plant_audit = audit_labels(fit, specimens), audit_plants(fit, specimens)
    return Training(fit.model, holdout, audit, tuple(failures), tuple(notices), plant_audit)

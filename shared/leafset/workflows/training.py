"""Carries out a training plan: features, the fit, the label check and the holdout's evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from leafset.arrays import Ints
from leafset.errors import ImageError
from leafset.evaluation.metrics import Evaluation, evaluate_cases
from leafset.evaluation.verdict import TrainingVerdict, verdict_on
from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.model.sources import tallied
from leafset.observations.observation import with_photos
from leafset.results.result import Notice
from leafset.training.carrying import with_gaps_filled
from leafset.training.fit import TrainingLeaves, fit_model
from leafset.wording import counted
from leafset.workflows.enrichment import fetched_details, with_details
from leafset.workflows.label_check import LeafCheck, PlantCheck, check_leaves, check_plants
from leafset.workflows.labels import Specimen, describe_species, sources_of
from leafset.workflows.learning import lost_calibration
from leafset.workflows.listed import on_unrecognised
from leafset.workflows.pictures import credited_pictures, species_outlines
from leafset.workflows.plan import TrainingPlan, check_species
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import extract_leaves, weigh_cases


@dataclass(frozen=True)
class Training:
    """A new model. `failures` are the images that were skipped; `notices` concern the data."""

    model: Model
    holdout: Evaluation | None
    audit: tuple[LeafCheck, ...]
    failures: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    plant_audit: tuple[PlantCheck, ...]
    verdict: TrainingVerdict


def run_training(plan: TrainingPlan, progress: Progress = quietly) -> Training:
    options, failures = plan.options, list(plan.failures)
    spec = options.spec
    leaves = [specimen.leaf for specimen in plan.training]
    details = fetched_details(leaves)
    if not options.pictures:
        details = {key: replace(each, pictures=()) for key, each in details.items()}
    extracted = extract_leaves(spec, leaves, options.background, cached=True, progress=progress)
    specimens: list[Specimen] = []
    features: list[LeafFeatures] = []
    for specimen, item in zip(plan.training, extracted, strict=True):
        if isinstance(item, ImageError):
            failures.append(Notice(item.code, item.message))
        else:
            specimens.append(specimen)
            features.append(item)
    listed = {each.name: each for each in plan.listed}
    known = plan.base_species | listed.keys()
    if plan.training:
        check_species(specimens, failures, known)
    notices = plan.notices + [
        Notice("species_dropped", f"{species} is not in the model, as none of its images is usable")
        for species in sorted(plan.species - known - {s.species for s in specimens})
    ]
    shown = credited_pictures(specimens, features, progress) if options.pictures else {}

    base = options.base
    if base and not options.pictures:
        base = replace(base, pictures={})
    fit = fit_model(
        TrainingLeaves(
            features,
            [specimen.species for specimen in specimens],
            [specimen.plant for specimen in specimens],
            [
                with_photos(x.observation.as_given, [(x.observation, seen.background)])
                for x, seen in zip(specimens, features, strict=True)
            ],
            [specimen.organ for specimen in specimens],
        ),
        spec,
        listed
        | {
            name: with_gaps_filled(own, listed.get(name))
            for name, own in describe_species(specimens).items()
        },
        listed=listed,
        seed=options.seed,
        description=options.description,
        credit=options.credit,
        pictures={name: tuple(jpeg for jpeg, _ in own) for name, own in shown.items()},
        picture_credits={name: tuple(by for _, by in own) for name, own in shown.items()},
        outlines=species_outlines(zip(specimens, features, strict=True)),
        sources=tallied(sources_of(specimens)),
        base=base,
        base_names=plan.base_names,
        keep_features=options.keep_features,
        places=options.places,
        trust_ids=options.trust_ids,
        progress=partial(progress, "Fitting"),
        reading_progress=partial(progress, "Reading names"),
    )
    fit = replace(fit, model=with_details(fit.model, details))

    notices += [*_regrouped(specimens, fit.groups), *lost_calibration(base)]
    notices += on_unrecognised(fit.model) if listed else []
    holdout = None
    if plan.held_out:
        held = [replace(s.leaf, species=s.species, plant_id=s.plant) for s in plan.held_out]
        cases = weigh_cases(fit.model, held, options.background, progress=progress)
        holdout = evaluate_cases(fit.model, cases)
        failures += holdout.failures
    audit, plant_audit = check_leaves(fit, specimens), check_plants(fit, specimens)
    verdict = verdict_on(fit.model, plan.species)
    return Training(
        fit.model, holdout, audit, tuple(failures), tuple(notices), plant_audit, verdict
    )


def _regrouped(specimens: Sequence[Specimen], groups: Ints) -> list[Notice]:
    records = len({specimen.plant or at for at, specimen in enumerate(specimens)})
    if (plants := len(set(groups.tolist()))) == records:
        return []
    message = (
        f"the {records:,} records count as {counted(plants, 'plant')}: those of one species by one "
        "observer at one place, or with near-identical images, may be of the same plant. If each "
        "id is surely a plant of its own, give --trust-ids"
    )
    return [Notice("records_grouped", message)]

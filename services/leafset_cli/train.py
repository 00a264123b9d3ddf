"""`leafset train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.options import DEFAULT_OPTIONS, Background, RecipeName
from leafset.wording import counted, percent
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, load_synonyms
from leafset_cli.terminal import EXIT_SOME_FAILED, say, stage_bars, tell_failures, tell_notices

if TYPE_CHECKING:
    from leafset.model.model import Model
    from leafset.workflows.plan import TrainingPlan
    from leafset.workflows.training import Training


def train(
    data: options.DataArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    recipe: Annotated[
        RecipeName, typer.Option(help="paper: the published method's own features and levels.")
    ] = "default",
    seed: Annotated[int, typer.Option(metavar="N", help="Decides folds and samples.")] = 0,
    holdout: Annotated[
        float, typer.Option(metavar="SHARE", help="Keep this share of the plants to evaluate on.")
    ] = 0.0,
    max_per_species: Annotated[
        int | None,
        typer.Option(metavar="N", help="Use at most N leaves, of as many plants as possible."),
    ] = None,
    audit: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv",
            help="List the leaves, likeliest mislabels first, and the plants in FILE-plants.csv. "
            "FILE.xlsx holds both.",
        ),
    ] = None,
    description: Annotated[str, typer.Option(help="What the model is for.")] = "",
    credit: Annotated[str, typer.Option(help="Whose images it learned from.")] = "",
    pictures: Annotated[
        bool, typer.Option(help="Keep a few thumbnails of each species in the model.")
    ] = True,
    keep_genera: Annotated[
        bool,
        typer.Option("--keep-genera", help="Learn a genus even beside species of that genus."),
    ] = False,
    background: Annotated[Background, typer.Option(help="What lies behind the leaves.")] = "auto",
    manifest: options.ManifestOption = None,
    images: options.ImagesOption = None,
    column: options.ColumnOption = None,
    synonyms: options.SynonymsOption = None,
) -> None:
    """Make a model from labelled leaves."""
    from leafset.datasets.reader import open_collection
    from leafset.model.file import save_model
    from leafset.workflows.plan import TrainingOptions, plan_training
    from leafset.workflows.training import run_training
    from leafset_cli.scores import print_evaluation

    chosen = TrainingOptions(
        recipe=recipe,
        seed=seed,
        holdout=holdout,
        max_per_species=max_per_species,
        synonyms=load_synonyms(synonyms),
        keep_genera=keep_genera,
        background=background,
        description=description,
        credit=credit,
        pictures=pictures,
    )
    outputs = [output, audit, audit and _plants_file(audit)]
    check_destinations(outputs, [data, manifest, images, synonyms])
    columns = options.column_mapping(column)
    with open_collection(
        [data], manifest=manifest, images=images, columns=columns, labelled=True
    ) as collection:
        check_destinations(outputs, collection.found_manifests)
        plan = plan_training(collection, chosen)
        announce_columns(collection)
        _announce(plan)
        with stage_bars() as progress:
            training = run_training(plan, progress)

    save_model(training.model, output)
    tell_failures(training.failures)
    tell_notices(training.notices)
    say(f"Wrote {output} (model {training.model.id}).", "bold")
    _tell_support(training.model, sum(leaf.plant is None for leaf in plan.training))
    if audit:
        _write_audit(training, audit)
    if training.holdout:
        say("On the held-out plants, which the model was not trained on:")
        print_evaluation(training.holdout)
    raise typer.Exit(EXIT_SOME_FAILED if training.failures else 0)


def _plants_file(audit: Path) -> Path | None:
    """A CSV holds one table, so the plants get a file of their own."""
    return None if audit.suffix.lower() == ".xlsx" else audit.with_stem(f"{audit.stem}-plants")


def _write_audit(training: "Training", path: Path) -> None:
    from leafset.workflows.audit import audit_chunks, audit_workbook

    leaves, plants = training.audit, training.plant_audit
    if plants_file := _plants_file(path):
        path.write_bytes(b"".join(audit_chunks(leaves)))
        plants_file.write_bytes(b"".join(audit_chunks(plants)))
    else:
        path.write_bytes(b"".join(audit_workbook(leaves, plants)))
    for file, rows, unit in ((path, leaves, "label"), (plants_file or path, plants, "whole plant")):
        doubted = sum(row.name_check == "outside_set" for row in rows)
        say(f"Wrote {file}, with {counted(doubted, unit)} outside the set.")


def _announce(plan: "TrainingPlan") -> None:
    minutes = plan.estimated_seconds / 60
    if minutes < 1:
        duration = "under a minute"
    elif minutes < 90:
        duration = f"about {counted(round(minutes), 'minute')}"
    else:
        duration = f"about {minutes / 60:.1f} hours"
    held = f", with {len(plan.held_out):,} more held out" if plan.held_out else ""
    say(
        f"Training on {len(plan.training):,} leaves of {len(plan.species)} species{held}. "
        f"Estimated time: {duration}, or less for images that are already in the cache."
    )


def _tell_support(model: "Model", without_id: int) -> None:
    leaves = sum(species.leaves for species in model.species)
    say(f"It knows {len(model.species)} species, from {leaves:,} leaves.")
    if level := model.calibration.highest_level:
        plants = counted(model.calibration.plants, "plant")
        say(f"Highest calibrated level: {percent(level)}, from {plants}.")
    elif model.spec.recipe == "paper":
        say("No level is calibrated: the paper recipe takes its posterior at its word.", "yellow")
    elif not without_id:
        say("No level is calibrated, as no species has two plants.", "yellow")
    else:
        say(
            f"No level is calibrated: there are no plant ids for {counted(without_id, 'image')}. "
            "Add a plant_id column, or a folder per plant inside each species' folder.",
            "yellow",
        )
    _tell_decisions(model)
    if lone := [species.name for species in model.species if species.plants == 1]:
        say(
            f"{len(lone)} species with one plant, for which the level is not promised: "
            + ", ".join(lone),
            "yellow",
        )


def _tell_decisions(model: "Model") -> None:
    if model.open_set is None:
        say(
            "It cannot tell when a plant is of a species that it does not know, "
            "so every answer will need review. That takes the default recipe, plant ids, and "
            "at least four species.",
            "yellow",
        )
        return
    left_out = counted(model.open_set.group(1).unknown_species, "species", "species")
    say(f"It learned to tell species that it does not know, by leaving out {left_out} in turn.")
    rate = percent(DEFAULT_OPTIONS.max_error)
    if model.cutoffs(1, DEFAULT_OPTIONS).accept <= 1:
        say(f"It can accept answers from one leaf, of which at most {rate} should be wrong.")
    else:
        say(
            f"The held-out plants do not support an error rate of {rate} from one leaf, so no "
            "such answer will be accepted. Add plants, or identify with a higher --max-error.",
            "yellow",
        )

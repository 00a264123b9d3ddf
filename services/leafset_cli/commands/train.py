"""`leafset train`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.errors import OptionError
from leafset.files.outputs import write_output
from leafset.wording import counted
from leafset.workflows.choices import TrainingChoices
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, model_file
from leafset_cli.terminal.messages import (
    EXIT_SOME_FAILED,
    say,
    stage_bars,
    tell_failures,
    tell_notices,
)

if TYPE_CHECKING:
    from leafset.workflows.plan import TrainingPlan
    from leafset.workflows.training import Training


@options.with_flag_groups
def train(
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DATA...]", help="Manifests, or folders or zips with a folder per species."
        ),
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    names: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A checklist. The model knows its species by name, with or without photos.",
        ),
    ] = None,
    base: Annotated[
        Path | None,
        typer.Option(
            metavar="MODEL", help="Add to this model: a file, `starter` or `starter-careful`."
        ),
    ] = None,
    choices: TrainingChoices,
    audit: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv",
            help="List the images, likeliest mislabels first, and the plants in FILE-plants.csv. "
            "FILE.xlsx holds both.",
        ),
    ] = None,
    reading: options.ReadingFlags,
) -> None:
    """Make a model from labelled images or a list of names, or add them to one."""
    from leafset.datasets.lists.checklists import read_checklist
    from leafset.model.file import load_model, save_model
    from leafset.workflows.plan import TrainingOptions, plan_training
    from leafset.workflows.training import run_training
    from leafset_cli.terminal.scores import print_evaluation
    from leafset_cli.terminal.training_summary import announce, summarise, tell_verdict

    if audit and not data:
        raise OptionError("no_images", "--audit checks the labels of images, so give some")
    loaded, checklist = load_model(base) if base else None, read_checklist(names) if names else None
    chosen = TrainingOptions(
        base=loaded, names=checklist, synonyms=reading.accepted_names, **vars(choices)
    )
    audits = [audit, audit and _plants_file(audit)]
    base_file = model_file(base)
    in_place = base_file and output.resolve() == base_file.resolve()
    own = chosen.spec.own_encoder
    weights = [Path(own.folder, file.name) for file in own.files] if own else []
    inputs = [*(data or ()), names, *weights, None if in_place else base_file]
    opened = reading.open(data, labelled=True, extending=bool(base or names)) if data else None
    with opened or nullcontext() as collection:
        read = reading.files(collection) if collection else [reading.synonyms]
        check_destinations(audits, [*inputs, *read], model=output)
        plan = plan_training(collection, chosen)
        if in_place:
            _check_in_place(plan)
        if collection:
            announce_columns(collection)
        announce(plan)
        with stage_bars() as progress:
            training = run_training(plan, progress)

    save_model(training.model, output)
    tell_failures(training.failures)
    tell_notices(training.notices)
    say(f"Wrote {output} (model {training.model.id}).", "bold")
    summarise(plan, training.model)
    if audit:
        _write_audit(training, audit)
    if training.holdout:
        say("On the held-out plants, which the model was not trained on:")
        print_evaluation(training.holdout)
    tell_verdict(training.verdict)
    raise typer.Exit(EXIT_SOME_FAILED if training.failures else 0)


def _plants_file(audit: Path) -> Path | None:
    """A CSV holds one table, so the plants get a file of their own."""
    return None if audit.suffix.lower() == ".xlsx" else audit.with_stem(f"{audit.stem}-plants")


def _write_audit(training: "Training", path: Path) -> None:
    from leafset.workflows.label_check import check_chunks, check_workbook

    leaves, plants = training.audit, training.plant_audit
    if plants_file := _plants_file(path):
        write_output(path, b"".join(check_chunks(leaves)))
        write_output(plants_file, b"".join(check_chunks(plants)))
    else:
        write_output(path, b"".join(check_workbook(leaves, plants)))
    doubted = (
        counted(sum(row.name_check == "outside_set" for row in rows), unit)
        for rows, unit in ((leaves, "label"), (plants, "whole plant"))
    )
    files = f"{path} and {plants_file}" if plants_file else path
    say(f"Wrote {files}, with {' and '.join(doubted)} outside the set.")


def _check_in_place(plan: "TrainingPlan") -> None:
    """A base may be replaced only by a model that holds all that it did."""
    chosen, base = plan.options, plan.options.base
    losses = {
        "--no-features": not chosen.keep_features,
        "--no-pictures": base and base.pictures and not chosen.pictures,
        "--no-places": base and base.places and not chosen.places,
        "renaming its species": plan.base_names,
    }
    if causes := [cause for cause, applies in losses.items() if applies]:
        raise OptionError(
            "unwritable_output",
            f"-o is the base, and {' and '.join(causes)} would lose part of it; write a new file",
        )

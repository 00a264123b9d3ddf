"""`leafset evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import DatasetError
from leafset.files.outputs import write_output
from leafset.options import Options
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, announced_model, model_file
from leafset_cli.terminal.messages import (
    EXIT_SOME_FAILED,
    say,
    stage_bars,
    tell_failures,
    tell_notices,
)


@options.with_flag_groups
def evaluate(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA", help="A manifest, or a folder or zip with a folder per species."
        ),
    ],
    *,
    model: options.ModelOption = None,
    chosen: Options,
    checklist: options.ChecklistOption = None,
    per_plant: Annotated[
        bool, typer.Option("--per-plant", help="Score whole plants, not single leaves.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report with charts.")
    ] = None,
    organ: options.OrganOption = None,
    reading: options.ReadingFlags,
) -> None:
    """Measure a model's accuracy, coverage and set size on labelled images."""
    from leafset.evaluation.cases import check_some_are_new
    from leafset.evaluation.metrics import evaluate_cases
    from leafset.workflows.labels import labelled_leaves
    from leafset.workflows.weighing import weigh_cases
    from leafset_cli.terminal.scores import print_evaluation

    accepted, tags = reading.accepted_names, options.organ_tags(organ)
    with reading.open([data], labelled=True) as collection:
        inputs = [data, model_file(model), checklist, *reading.files(collection)]
        check_destinations([report], inputs)
        notices = list(collection.notices)
        leaves = labelled_leaves(collection.with_organs(tags).with_defaults(), notices)
        loaded = announced_model(model, checklist, accepted)
        announce_columns(collection)
        tell_notices(notices)
        with stage_bars() as progress:
            cases = weigh_cases(
                loaded, leaves, chosen.background, synonyms=accepted, progress=progress
            )
        check_some_are_new(cases)
        evaluation = evaluate_cases(loaded, cases, chosen, per_plant=per_plant)
        tell_failures(evaluation.failures)
        if len(evaluation.failures) == len(cases):
            raise DatasetError("no_images", "no image could be read")
        if as_json:
            print(json.dumps(evaluation.to_dict()))
            tell_notices(evaluation.warnings)
        else:
            print_evaluation(evaluation)
        if report:
            from leafset.evaluation.report import render_report

            page = render_report(loaded, cases, evaluation, data.resolve().name)
            write_output(report, page.encode(errors="replace"))
            say(f"Wrote {report}")
    raise typer.Exit(EXIT_SOME_FAILED if evaluation.failures else 0)

"""`leafset calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Column, Table

from leafset.options import Options
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns
from leafset_cli.terminal.messages import (
    EXIT_SOME_FAILED,
    plain,
    say,
    stage_bars,
    tell_failures,
    tell_notices,
)

if TYPE_CHECKING:
    from leafset.evaluation.recalibration import CalibrationReport


@options.with_flag_groups
def calibrate(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model file, `starter` or `starter-careful`.")
    ],
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...",
            help="Plants with checked names, picked without regard to how hard they are: "
            "manifests, or folders or zips with a folder per species.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    *,
    trust_ids: Annotated[
        bool,
        typer.Option(
            "--trust-ids",
            help="Take each id, and each image without one, for a plant, whoever saw it and where.",
        ),
    ] = False,
    chosen: Options,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    organ: options.OrganOption = None,
    reading: options.ReadingFlags,
) -> None:
    """Fit a model's guarantees on your own checked plants, without training it again.

    The new model serves every level and error rate. Those that you give are the ones reported on.
    """
    from leafset.model.file import load_model, save_model
    from leafset.workflows.calibrating import calibrate_on_collection

    loaded, tags = load_model(model), options.organ_tags(organ)
    # Any number of species will do, as for a base.
    with reading.open(data, labelled=True, extending=True) as collection:
        check_destinations([], [*data, *reading.files(collection)], model=output)
        announce_columns(collection)
        with stage_bars() as progress:
            done = calibrate_on_collection(
                loaded,
                collection.with_organs(tags),
                data,
                chosen,
                synonyms=reading.accepted_names,
                trust_ids=trust_ids,
                progress=progress,
            )
    save_model(done.model, output)
    tell_failures(done.failures)
    tell_notices(done.notices)
    say(f"Wrote {output} (model {done.model.id}).", "bold")
    if as_json:
        print(json.dumps({"model": done.model.id, **asdict(done.report)}))
    else:
        _print_report(done.report)
    raise typer.Exit(EXIT_SOME_FAILED if done.failures else 0)


def _print_report(report: "CalibrationReport") -> None:
    console = Console()
    for sentence in report.summary:
        console.print(plain(sentence), soft_wrap=True)
    for change in report.changes:
        figures = (Column(heading, justify="right") for heading in ("before", "now"))
        table = Table(change.items, *figures, box=None, pad_edge=False)
        for row in change.rows():
            table.add_row(*row)
        console.print("", table)
    console.print('\nFor "now", each plant was answered by a calibration on the others.')

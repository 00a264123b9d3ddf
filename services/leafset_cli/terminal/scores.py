"""An evaluation for a person to read."""

from rich.console import Console
from rich.table import Column, Table

from leafset.evaluation.metrics import Evaluation
from leafset.evaluation.summary import (
    ACCEPTANCE_HEADINGS,
    HEADINGS,
    acceptance_rows,
    calibration_warning,
    cells,
    remarks,
    title,
    unknown_remarks,
)
from leafset_cli.terminal.messages import plain, tell_notices


def print_evaluation(evaluation: Evaluation) -> None:
    table = Table(box=None, pad_edge=False)
    table.add_column("view")
    for heading in (evaluation.item_nouns[1], *HEADINGS):
        table.add_column(heading, justify="right", overflow="fold")
    table.add_row("all", *cells(evaluation.overall), style="bold")
    for view, metrics in evaluation.by_view.items():
        table.add_row(plain(view), *cells(metrics))
    console = Console()
    console.print(plain(title(evaluation)), soft_wrap=True)
    console.print(table)
    if warning := calibration_warning(evaluation):
        console.print(plain(warning, "yellow"), soft_wrap=True)
    for remark in remarks(evaluation):
        console.print(plain(remark), soft_wrap=True)
    console.print()
    for remark in unknown_remarks(evaluation):
        console.print(plain(remark), soft_wrap=True)
    if evaluation.acceptance:
        columns = (Column(heading, justify="right") for heading in ACCEPTANCE_HEADINGS)
        table = Table(*columns, box=None, pad_edge=False)
        for row in acceptance_rows(evaluation):
            table.add_row(*row)
        console.print(table)
    tell_notices(evaluation.warnings)

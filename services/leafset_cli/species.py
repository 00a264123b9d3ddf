"""`leafset species`."""

from rich.console import Console
from rich.table import Column, Table

from leafset_cli import options
from leafset_cli.loading import announced_model
from leafset_cli.terminal import plain


def species(model: options.ModelOption = None) -> None:
    """List the species that a model knows."""
    names = (Column(heading, overflow="fold") for heading in ("species", "common name", "family"))
    table = Table(*names, Column("training plants", justify="right"), box=None, pad_edge=False)
    for known in announced_model(model).species:
        cells = (known.common_name or "", known.family or "", str(known.plants))
        table.add_row(plain(known.name, "italic"), *map(plain, cells))
    Console().print(table)

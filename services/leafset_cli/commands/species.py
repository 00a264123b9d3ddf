"""`leafset species`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Column, Table

from leafset.names.common_names import translated
from leafset.options import DEFAULT_OPTIONS
from leafset.wording import counted
from leafset_cli import options
from leafset_cli.loading import announce_language, announced_model
from leafset_cli.terminal.messages import plain, say

if TYPE_CHECKING:
    from leafset.model.model import Model


def species(
    model: options.ModelOption = None,
    language: options.LanguageOption = None,
    sources: Annotated[
        bool, typer.Option("--sources", help="List whose images it learned from instead.")
    ] = False,
) -> None:
    """List the species that a model knows, or its sources."""
    language = DEFAULT_OPTIONS.changed(language=language).language
    loaded = announced_model(model)
    if sources:
        _print_sources(loaded)
        return
    announce_language(loaded, language)
    table = _table("species", "common name", "family", count="training plants")
    for known in loaded.species:
        cells = (translated(language, known).name or "", known.family or "", str(known.plants))
        table.add_row(plain(known.name, "italic"), *map(plain, cells))
    Console().print(table)
    if checked := loaded.calibration.checked:
        plants = counted(checked.plants, "checked plant")
        say(f"It is model {checked.model}, calibrated on {plants} of {checked.source}.", "dim")
    if loaded.sources:
        say(f"It credits {counted(len(loaded.sources), 'source')}: add --sources.", "dim")


def _print_sources(model: "Model") -> None:
    console = Console()
    if model.credit:
        console.print(plain(model.credit), soft_wrap=True)
    if model.sources:
        table = _table("credit", "licence", count="images")
        for source in model.sources:
            cells = (source.credit, source.licence, f"{source.images:,}")
            table.add_row(*(plain(cell or "not stated") for cell in cells))
        console.print(table)
    elif not model.credit:
        say("This model names no sources.")


def _table(*headings: str, count: str) -> Table:
    texts = (Column(heading, overflow="fold") for heading in headings)
    return Table(*texts, Column(count, justify="right"), box=None, pad_edge=False)

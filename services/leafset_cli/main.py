"""The `leafset` command. Commands import what is heavy themselves, so each loads only its own."""

import sys

import typer

from leafset.errors import LeafsetError
from leafset_cli.terminal import EXIT_NOTHING_DONE, say

app = typer.Typer(
    help="Identify plants from leaf images with calibrated confidence sets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app(prog_name="leafset")
    except LeafsetError as error:
        say(f"error: {error.message}", style="red")
        sys.exit(EXIT_NOTHING_DONE)

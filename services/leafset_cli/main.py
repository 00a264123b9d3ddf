"""The `leafset` command. Commands import what is heavy themselves, so each loads only its own."""

import io
import sys

import typer

from leafset.errors import LeafsetError
from leafset_cli.commands import keys, models, serve, services
from leafset_cli.commands.evaluate import evaluate
from leafset_cli.commands.fetch import fetch
from leafset_cli.commands.identify import identify
from leafset_cli.commands.species import species
from leafset_cli.commands.submit import submit
from leafset_cli.commands.train import train
from leafset_cli.terminal.interrupts import handle_interrupts
from leafset_cli.terminal.messages import EXIT_NOTHING_DONE, say

app = typer.Typer(
    help="Identify plants from leaf images with calibrated confidence sets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(identify)
app.command()(fetch)
app.command()(train)
app.command()(evaluate)
app.command()(species)
app.command()(submit)
app.command()(serve.serve)
app.command()(services.gateway)
app.command()(services.worker)
app.command()(services.migrate)
app.add_typer(models.app, name="models")
app.add_typer(keys.app, name="keys")


def main() -> None:
    handle_interrupts()
    # Windows writes files and pipes in a code page, which lacks most of the world's names.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="leafset")
    except LeafsetError as error:
        say(f"error: {error.message}", style="red")
        sys.exit(EXIT_NOTHING_DONE)
    except OSError as error:
        say(f"error: {error}", style="red")
        sys.exit(EXIT_NOTHING_DONE)

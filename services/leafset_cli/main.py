"""The `leafset` command. Commands import what is heavy themselves, so each loads only its own."""

import atexit
import gc
import io
import os
import signal
import sys

import typer

from leafset.errors import LeafsetError
from leafset_cli.commands import keys, models, serve, services
from leafset_cli.commands.calibrate import calibrate
from leafset_cli.commands.enrich import enrich
from leafset_cli.commands.evaluate import evaluate
from leafset_cli.commands.fetch import fetch
from leafset_cli.commands.identify import identify
from leafset_cli.commands.species import species
from leafset_cli.commands.submit import submit
from leafset_cli.commands.train import train
from leafset_cli.terminal.messages import EXIT_INTERRUPTED, EXIT_NOTHING_DONE, messages, say

app = typer.Typer(
    help="Identify plants from leaf images with calibrated confidence sets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(identify)
app.command()(fetch)
app.command()(train)
app.command()(enrich)
app.command()(calibrate)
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
    # Walking over the modules for garbage, as they load and at the exit, takes a fifth of a start.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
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


def handle_interrupts() -> None:
    """The first Ctrl-C lets the work in hand wind down, and the second ends the process."""
    # A shell starts its background jobs deaf to Ctrl-C, and they must stay so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _wind_down)


def _wind_down(*_: object) -> None:
    signal.signal(signal.SIGINT, _stop_now)
    raise KeyboardInterrupt


def _stop_now(*_: object) -> None:
    messages.show_cursor()
    # An orderly exit aborts if a thread is still inside the encoder.
    os._exit(EXIT_INTERRUPTED)

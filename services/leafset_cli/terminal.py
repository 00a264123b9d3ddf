"""Messages and progress on standard error, and the exit codes."""

import re

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

EXIT_SOME_FAILED = 1
EXIT_NOTHING_DONE = 2

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

messages = Console(stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Text that neither rich nor the terminal will interpret."""
    return Text(_CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text), style=style)


def say(text: str, style: str = "") -> None:
    messages.print(plain(text, style), soft_wrap=True)


def progress_bars() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
    )

"""Messages and progress on standard error, and the exit codes."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from leafset.results.result import Notice

OutputFormat = Literal["table", "jsonl", "csv", "xlsx", "dwca"]

EXIT_SOME_FAILED = 1
EXIT_NOTHING_DONE = 2
EXIT_INTERRUPTED = 130

_LOG_SECONDS = 30
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

messages = Console(stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Text that neither rich nor the terminal will interpret."""
    return Text(_CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text), style=style)


def say(text: str, style: str = "") -> None:
    messages.print(plain(text, style), soft_wrap=True)


def tell_columns(field_headers: Mapping[str, str]) -> None:
    readings = ", ".join(
        field if header == field else f'"{header}" as {field}'
        for field, header in field_headers.items()
    )
    say(f"Read the columns {readings}. --column FIELD=HEADER changes that.", "dim")


def tell_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        say(f"warning ({notice.code}): {notice.message}", "yellow")


def tell_failures(failures: Iterable[Notice]) -> None:
    for failure in failures:
        say(f"failed ({failure.code}): {failure.message}", "red")


def progress_bars(*, shown: bool = True) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and messages.is_terminal),
    )


@contextmanager
def stage_bars(*, shown: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """A bar for the stage in hand. A log file gets a line every half minute instead."""
    with progress_bars(shown=shown) as bars:
        task = bars.add_task("Starting", total=None)
        logged_at = time.monotonic()

        def update(stage: str, done: int, total: int) -> None:
            nonlocal logged_at
            if stage != bars.tasks[0].description:
                bars.reset(task, description=stage)
            bars.update(task, completed=done, total=total)
            if not messages.is_terminal and time.monotonic() - logged_at > _LOG_SECONDS:
                logged_at = time.monotonic()
                say(f"{stage}: {done:,} of {total:,}")

        yield update

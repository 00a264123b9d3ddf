"""Writes outcomes as they come, to a file or standard output, and gives the exit code."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from rich.console import Console

from leafset.errors import OptionError
from leafset.exports.eml import NO_DESCRIPTION, DatasetDescription
from leafset.exports.formats import SUFFIXES, export
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset_cli.options import OutputFormat
from leafset_cli.terminal.messages import (
    EXIT_NOTHING_DONE,
    EXIT_SOME_FAILED,
    messages,
    say,
    tell_failures,
    tell_notices,
)
from leafset_cli.terminal.table import table_blocks

_OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")


def on_screen(output: Path | None) -> bool:
    return output is None and sys.stdout.isatty()


def choose_format(format: OutputFormat | None, output: Path | None) -> OutputFormat:
    if format is None:
        suffix = output.suffix.lower() if output else ""
        if suffix in _OTHER_SPREADSHEETS:
            raise OptionError(
                "invalid_format", f"{suffix} files are not written; use .xlsx or .csv"
            )
        return next((name for name, own in SUFFIXES.items() if own == suffix), "table")
    if format == "dwca" and on_screen(output):
        raise OptionError("invalid_format", "a Darwin Core Archive is a zip; add -o FILE.zip")
    if format == "xlsx" and on_screen(output):
        raise OptionError("invalid_format", "a workbook is not text; add -o FILE.xlsx")
    return format


def describe_dataset(
    format: OutputFormat, title: str | None, contact: str | None, licence: str | None
) -> DatasetDescription:
    dataset = DatasetDescription(title, contact, licence)
    if format != "dwca" and dataset != NO_DESCRIPTION:
        raise OptionError(
            "invalid_format", "--title, --contact and --licence are for --format dwca only"
        )
    return dataset


def write_outcomes(
    outcomes: Iterable[PlantOutcome],
    format: OutputFormat,
    columns: Sequence[str] = (),
    output: Path | None = None,
    dataset: DatasetDescription = NO_DESCRIPTION,
    images: str = "leaves",
) -> int:
    """Failures are also told on standard error, unless the screen already shows them.

    `images` is the table's word for them: leaves or photos.
    """
    tally = _Tally(tells=not on_screen(output))
    remaining = tally.count(outcomes)
    # A job that cannot start must fail before a header is written or an older file is replaced.
    outcomes = chain(list(islice(remaining, 1)), remaining)
    if format == "table":
        with output.open("w", encoding="utf-8") if output else nullcontext() as text:
            # On one screen with the progress bar, lines must pass through its console.
            shared = on_screen(output) and messages.is_terminal
            console = messages if shared else Console(file=text)
            for block in table_blocks(outcomes, images):
                console.print(block, soft_wrap=True)
    else:
        with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
            for chunk in export(format, outcomes, columns, dataset):
                file.write(chunk)
                file.flush()
    if tally.identified + tally.failed > 1:
        say(f"{counted(tally.identified, 'plant')} identified, {tally.failed:,} failed.")
        if tally.identified:
            rest = tally.identified - tally.accepted
            say(f"Answers: {tally.accepted:,} accepted, {rest:,} not accepted.")
    if tally.unlisted and tally.identified > 1:
        species = [f"{name} ({count:,})" for name, count in tally.unlisted.most_common()]
        say(f"Not on the checklist, but much like some plants: {listed(species, 20)}.", "yellow")
    _tell_labels(tally)
    if format == "dwca" and dataset.missing:
        flags = ", ".join(f"--{name}" for name in dataset.missing)
        say(f"To publish this archive, GBIF also needs: {flags}.", "dim")
    if not tally.identified:
        return EXIT_NOTHING_DONE
    return EXIT_SOME_FAILED if tally.any_failure else 0


@dataclass
class _Tally:
    tells: bool
    identified: int = 0
    accepted: int = 0
    failed: int = 0
    any_failure: bool = False
    labels: Counter[str] = field(default_factory=Counter)
    unlisted: Counter[str] = field(default_factory=Counter)

    def count(self, outcomes: Iterable[PlantOutcome]) -> Iterator[PlantOutcome]:
        for outcome in outcomes:
            self.identified += outcome.result is not None
            self.accepted += outcome.result is not None and outcome.result.decision == "accept"
            self.failed += outcome.result is None
            self.any_failure |= outcome.has_failures
            if outcome.name_check:
                self.labels[outcome.name_check.status] += 1
            if outcome.result and outcome.result.unlisted_species:
                self.unlisted[outcome.result.unlisted_species.species] += 1
            if self.tells:
                errors = [leaf.error for leaf in outcome.leaves if leaf.error]
                tell_failures(errors or filter(None, [outcome.error]))
            yield outcome


def _tell_labels(tally: _Tally) -> None:
    labels = tally.labels
    if labels and labels.total() == labels["unknown_to_model"]:
        message = "no label was checked, as the model knows none of the names"
        tell_notices([Notice("no_label_checked", message)])
    elif labels and tally.identified > 1:
        say(
            f"Labels: {labels['in_set']:,} in their sets, {labels['outside_set']:,} outside, "
            f"{labels['unknown_to_model']:,} unknown to the model; "
            f"{counted(tally.identified - labels.total(), 'plant')} with none."
        )

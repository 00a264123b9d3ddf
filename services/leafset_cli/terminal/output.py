"""Writes outcomes as they come, to a file or standard output, and gives the exit code."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

from rich.console import Console, RenderableType

from leafset.errors import OptionError
from leafset.exports.darwin_core.privacy import Withholding
from leafset.exports.formats import SUFFIXES, export
from leafset.files.outputs import writing_output
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset_cli.terminal.messages import (
    EXIT_NOTHING_DONE,
    EXIT_SOME_FAILED,
    OutputFormat,
    messages,
    say,
    tell_failures,
    tell_notices,
)
from leafset_cli.terminal.publishing import Publishing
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


def write_outcomes(
    outcomes: Iterable[PlantOutcome],
    format: OutputFormat,
    columns: Sequence[str],
    output: Path | None,
    publishing: Publishing,
    images: str = "leaves",
) -> int:
    """Failures are also told on standard error, unless the screen already shows them.

    `images` is the table's word for them: leaves or photos.
    """
    tally = _Tally(tells=not on_screen(output))
    remaining = tally.count(outcomes)
    # A job that cannot start must fail before a header is written or an older file is replaced.
    outcomes = chain(list(islice(remaining, 1)), remaining)
    withholding = Withholding()
    if format == "dwca":
        outcomes = withholding.counting(outcomes, columns, publishing.privacy)
    if format == "table":
        _print_table(table_blocks(outcomes, images), output)
    else:
        chunks = export(format, outcomes, columns, publishing.dataset, publishing.privacy)
        # A workbook comes at the job's end, and someone may work in the older one until then.
        first = next(chunks, b"")
        with writing_output(output) if output else nullcontext(sys.stdout.buffer) as file:
            for chunk in chain([first], chunks):
                file.write(chunk)
                file.flush()
    if tally.identified + tally.failed > 1:
        say(f"{counted(tally.identified, 'plant')} identified, {tally.failed:,} failed.")
        if tally.identified:
            _tell_answers(tally)
    if tally.unlisted and tally.identified > 1:
        species = [f"{name} ({count:,})" for name, count in tally.unlisted.most_common()]
        say(f"Not on the checklist, but much like some plants: {listed(species, 20)}.", "yellow")
    _tell_labels(tally)
    if tally.groups:
        left = f"{counted(tally.to_review, 'plant')} left to review"
        say(f"Look-alikes: {counted(tally.groups, 'group')}; {left}.")
    if format == "dwca":
        publishing.tell(withholding)
    if not tally.identified:
        return EXIT_NOTHING_DONE
    return EXIT_SOME_FAILED if tally.any_failure else 0


def _print_table(blocks: Iterable[RenderableType], output: Path | None) -> None:
    with ExitStack() as stack:
        if output:
            file = stack.enter_context(writing_output(output))
            console = Console(file=stack.enter_context(TextIOWrapper(file, "utf-8")))
        else:
            # On one screen with the progress bar, lines must pass through its console.
            console = messages if on_screen(output) and messages.is_terminal else Console()
        for block in blocks:
            console.print(block, soft_wrap=True)


@dataclass
class _Tally:
    tells: bool
    identified: int = 0
    accepted: int = 0
    failed: int = 0
    groups: int = 0
    to_review: int = 0
    any_failure: bool = False
    higher_taxa: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    unlisted: Counter[str] = field(default_factory=Counter)

    def count(self, outcomes: Iterable[PlantOutcome]) -> Iterator[PlantOutcome]:
        for outcome in outcomes:
            self.identified += outcome.result is not None
            if (result := outcome.result) and result.decision == "accept":
                self.accepted += 1
            elif result and result.accepted_taxon:
                self.higher_taxa[result.accepted_taxon.rank] += 1
            self.failed += outcome.result is None
            self.any_failure |= outcome.has_failures
            self.groups = max(self.groups, outcome.group or 0)
            self.to_review += outcome.needs_review
            if outcome.name_check:
                self.labels[outcome.name_check.status] += 1
            if outcome.result and outcome.result.unlisted_species:
                self.unlisted[outcome.result.unlisted_species.species] += 1
            if self.tells:
                errors = [leaf.error for leaf in outcome.leaves if leaf.error]
                tell_failures(errors or filter(None, [outcome.error]))
            yield outcome


def _tell_answers(tally: _Tally) -> None:
    higher, rest = tally.higher_taxa, tally.identified - tally.accepted
    line = f"Answers: {tally.accepted:,} accepted, {rest:,} not accepted"
    if higher:
        line += f" as a species. Of those, {higher['genus']:,} accepted as a genus"
        line += f" and {higher['family']:,} as a family"
    say(f"{line}.")


def _tell_labels(tally: _Tally) -> None:
    labels = tally.labels
    if labels and labels.total() == labels["unknown_to_model"] and not tally.groups:
        message = (
            "no label was checked, as the model knows none of the names; "
            "`leafset identify --groups` checks them against each other"
        )
        tell_notices([Notice("no_label_checked", message)])
    elif labels and tally.identified > 1:
        say(
            f"Labels: {labels['in_set']:,} in their sets, {labels['outside_set']:,} outside, "
            f"{labels['unknown_to_model']:,} unknown to the model; "
            f"{counted(tally.identified - labels.total(), 'plant')} with none."
        )

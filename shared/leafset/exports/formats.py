"""The export formats by name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from leafset.exports.darwin_core import dwca_chunks
from leafset.exports.jsonl import jsonl_chunks
from leafset.exports.spreadsheet import csv_chunks
from leafset.outcome import PlantOutcome

ExportFormat = Literal["jsonl", "csv", "dwca"]

MEDIA_TYPES: dict[ExportFormat, str] = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "dwca": "application/zip",
}
SUFFIXES: dict[ExportFormat, str] = {"jsonl": ".jsonl", "csv": ".csv", "dwca": ".zip"}


def export(
    format: ExportFormat, outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()
) -> Iterator[bytes]:
    """Stream a file in one pass over `outcomes`. `columns` are the headers that pass through."""
    if format == "jsonl":
        return jsonl_chunks(outcomes)
    return csv_chunks(outcomes, columns) if format == "csv" else dwca_chunks(outcomes, columns)

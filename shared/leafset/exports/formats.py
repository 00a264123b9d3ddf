"""The export formats by name."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from leafset.exports.darwin_core.archive import dwca_chunks
from leafset.exports.darwin_core.privacy import DEFAULT_PRIVACY, Privacy
from leafset.exports.eml import NO_DESCRIPTION, DatasetDescription
from leafset.exports.spreadsheet import csv_chunks
from leafset.results.outcome import PlantOutcome

ExportFormat = Literal["jsonl", "csv", "dwca", "xlsx"]

MEDIA_TYPES: dict[ExportFormat, str] = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "dwca": "application/zip",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
SUFFIXES: dict[ExportFormat, str] = {
    "jsonl": ".jsonl",
    "csv": ".csv",
    "dwca": ".zip",
    "xlsx": ".xlsx",
}
# JSON allows these in a string, but some readers of lines break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def export(
    format: ExportFormat,
    outcomes: Iterable[PlantOutcome],
    columns: Sequence[str] = (),
    dataset: DatasetDescription = NO_DESCRIPTION,
    privacy: Privacy = DEFAULT_PRIVACY,
) -> Iterator[bytes]:
    """Stream a file in one pass over `outcomes`. `columns` are the headers that pass through."""
    if format == "jsonl":
        return map(_json_line, outcomes)
    if format == "xlsx":
        from leafset.exports.workbook import xlsx_chunks

        return xlsx_chunks(outcomes, columns)
    if format == "dwca":
        return dwca_chunks(outcomes, columns, dataset, privacy)
    return csv_chunks(outcomes, columns)


def _json_line(outcome: PlantOutcome) -> bytes:
    return f"{json.dumps(outcome.to_dict(), ensure_ascii=False).translate(_LINE_BREAKS)}\n".encode()

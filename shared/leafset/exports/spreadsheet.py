"""CSV for spreadsheets: one row per plant, in UTF-8 with the mark that Excel needs."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.outcome import PlantOutcome

Cell = str | float | bool | None

_LEADING = ("plant_id", "paths")
_TRAILING = (
    *("status", "needs_review", "top_species", "top_probability", "confidence_set"),
    *("probabilities", "set_size", "set_probability", "common_taxon", "common_taxon_rank"),
    *("name_check", "name_probability", "confidence", "method", "calibrated", "unfamiliar"),
    *("leaves_used", "model", "warnings", "error_code", "error_message", "identification_id"),
    *("determined_species", "determined_at"),
)
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")


def csv_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """`columns` are the user's headers. They keep their names, and ours give way."""
    taken = {name.casefold() for name in columns}
    leading, trailing = ([_free(name, taken) for name in ours] for ours in (_LEADING, _TRAILING))
    rows = (_row(outcome, columns) for outcome in outcomes)
    return table_chunks([*leading, *columns, *trailing], rows)


def table_chunks(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8 + _line(header)
    yield from map(_line, rows)


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula. A longitude such as -3.5 stays a number."""
    is_formula = _FORMULA_START.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _free(name: str, taken: set[str]) -> str:
    return _free(f"leafset_{name}", taken) if name in taken else name


def _line(cells: Sequence[Cell]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_text, cells))
    return line.getvalue().encode()


def _text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return f"{cell:.4g}"
    return "" if cell is None else inert(str(cell))


def _row(outcome: PlantOutcome, columns: Sequence[str]) -> list[Cell]:
    ours: dict[str, Cell] = {
        "status": "done" if outcome.result else "failed",
        "needs_review": outcome.needs_review and not outcome.determination,
        "identification_id": outcome.id,
    }
    if result := outcome.result:
        candidates = result.confidence_set
        ours |= {
            "top_species": candidates[0].species,
            "top_probability": candidates[0].probability,
            "confidence_set": LIST_SEPARATOR.join(result.species),
            "probabilities": LIST_SEPARATOR.join(f"{c.probability:.4g}" for c in candidates),
            "set_size": len(candidates),
            "set_probability": result.set_probability,
            "common_taxon": result.common_taxon.name if result.common_taxon else None,
            "common_taxon_rank": result.common_taxon.rank if result.common_taxon else None,
            "confidence": result.confidence,
            "method": result.method,
            "calibrated": result.calibrated,
            "unfamiliar": result.unfamiliar,
            "leaves_used": result.leaves_used,
            "model": result.model,
            "warnings": LIST_SEPARATOR.join(f"{w.code}: {w.message}" for w in result.warnings),
        }
    if check := outcome.name_check:
        ours |= {"name_check": check.status, "name_probability": check.probability}
    if answer := outcome.determination:
        ours |= {"determined_species": answer.species, "determined_at": answer.determined_at}
    if error := outcome.error:
        ours |= {"error_code": error.code, "error_message": error.message}
    return [
        outcome.plant_id,
        LIST_SEPARATOR.join(outcome.paths),
        *(outcome.columns.get(name) for name in columns),
        *(ours.get(name) for name in _TRAILING),
    ]

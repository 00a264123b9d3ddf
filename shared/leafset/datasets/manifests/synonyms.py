"""A file of synonyms: a table with the columns `synonym` and `accepted`."""

from collections.abc import Sequence
from pathlib import Path

from leafset.errors import DatasetError
from leafset.names.parsing import Synonyms, parse_name
from leafset.tables.columns import header_key
from leafset.tables.reader import read_table

_SYNONYM_KEYS = ("synonym", "synonyms", "from", "name", "scientificname")
_ACCEPTED_KEYS = ("accepted", "acceptedname", "acceptednameusage", "to", "species")


def read_synonyms(path: Path) -> Synonyms:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DatasetError("invalid_synonyms", f"{path}: {error.strerror}") from error
    table = read_table(str(path), data, lambda cells: len(_positions(cells)))
    positions = _positions(table.header)
    if len(positions) != 2:
        raise DatasetError(
            "invalid_synonyms", f"{path} needs a header with the columns synonym and accepted"
        )
    accepted_names: dict[str, str] = {}
    for number, cells in table.rows:
        synonym, accepted = (cells[at] if at < len(cells) else "" for at in positions)
        if not (synonym and accepted):
            continue
        earlier = accepted_names.setdefault(parse_name(synonym).canonical, accepted)
        if parse_name(earlier).key != parse_name(accepted).key:
            raise DatasetError(
                "invalid_synonyms",
                f"{path}, row {number}: {synonym} is a synonym of both {earlier} and {accepted}",
            )
    synonyms = Synonyms(accepted_names)
    for synonym, accepted in accepted_names.items():
        if synonyms.accepted(synonym).key != synonyms.accepted(accepted).key:
            raise DatasetError(
                "invalid_synonyms", f"{path}: {synonym} and {accepted} are synonyms of each other"
            )
    return synonyms


def _positions(header: Sequence[str]) -> list[int]:
    keys = [header_key(cell) for cell in header]
    found = (
        [keys.index(key) for key in wanted if key in keys]
        for wanted in (_SYNONYM_KEYS, _ACCEPTED_KEYS)
    )
    return [positions[0] for positions in found if positions]

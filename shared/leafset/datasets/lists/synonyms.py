"""A file of synonyms: a table with the columns `synonym` and `accepted`."""

from pathlib import Path

from leafset.datasets.lists.sheets import read_file
from leafset.errors import DatasetError
from leafset.files.limits import DEFAULT_LIMITS
from leafset.names.parsing import Synonyms, parse_name
from leafset.tables.columns import Header
from leafset.tables.reader import read_table
from leafset.tables.table import TableFile

_COLUMNS = {
    "synonym": ("synonym", "synonyms", "from", "name", "scientific name"),
    "accepted": ("accepted", "accepted name", "accepted name usage", "to", "species"),
}


def read_synonyms(path: Path) -> Synonyms:
    data = read_file(path, "invalid_synonyms", DEFAULT_LIMITS)
    table = read_table(TableFile.of(str(path), data), lambda row: len(Header(row).find(_COLUMNS)))
    positions = Header(table.header).find(_COLUMNS).values()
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

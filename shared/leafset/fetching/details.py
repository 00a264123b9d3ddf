"""What GBIF has for a species besides photos to train on, and a fetch's file of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pydantic import ConfigDict, TypeAdapter

from leafset.datasets.reader import FETCH_DETAILS
from leafset.errors import DatasetError
from leafset.files.entries import Files
from leafset.model.sources import Source
from leafset.names.parsing import parse_name
from leafset.names.species import Species


@dataclass(frozen=True)
class Details:
    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    species: Species
    """Under the name that was asked for."""
    accepted_name: str
    pictures: tuple[tuple[bytes, Source], ...] = ()
    is_whole: bool = True
    """False if a call failed, so that the next fetch asks again."""

    def numbered(self, gbif_id: str | None) -> str | None:
        """GBIF's number in place of a blank or a Catalogue of Life key, which may be all digits."""
        is_number = gbif_id and gbif_id.isdecimal() and gbif_id != self.species.col_id
        return gbif_id if is_number else self.species.gbif_id or gbif_id


_LINE = TypeAdapter(Details)


def details_lines(details: Iterable[Details]) -> Iterator[bytes]:
    return (_LINE.dump_json(each, exclude_defaults=True) + b"\n" for each in details)


def details_in(files: Files, entry: str = FETCH_DETAILS) -> dict[str, Details]:
    """By the keys of their names. Raises DatasetError."""
    if files.locate(entry) is None:
        return {}
    try:
        with files.open(entry) as file:
            details = [_LINE.validate_json(line) for line in file if line.strip()]
    except ValueError:
        message = f"{files.shown(entry)} is damaged; delete it, and fetch again to have it anew"
        raise DatasetError("invalid_manifest", message) from None
    return {parse_name(each.species.name).key: each for each in details}

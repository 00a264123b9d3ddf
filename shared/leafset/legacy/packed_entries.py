"""Release 0.1.0 stored where a leaf lies in its batch's zip as a list of values."""

from leafset.files.packed import PackedEntry
from leafset.serialising import Json, from_json

_LISTED_FIELDS = ("start", "length", "size", "deflated", "crc")


def stored_entry(place: Json | list[int]) -> PackedEntry:
    named = dict(zip(_LISTED_FIELDS, place, strict=True)) if isinstance(place, list) else place
    return from_json(PackedEntry, named)

"""Which of a manifest's headers holds which field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafset.errors import DatasetError, OptionError

MARK_FIELDS = ("base_x", "base_y", "apex_x", "apex_y", "edge_x", "edge_y")

# Each field's other headers, best first: everyday ones, Darwin Core's and iNaturalist's.
_ALIASES: dict[str, tuple[str, ...]] = {
    "path": ("file_path", "image_path", "file_name", "file", "image_file", "image_name", "image"),
    "species": ("scientific_name", "species_name", "latin_name", "taxon_name", "taxon"),
    "plant_id": ("occurrence_id", "catalog_number"),
    "view": (),
    "photographer": ("user_login", "recorded_by"),
    "family": ("taxon_family_name",),
    "common_name": ("vernacular_name",),
    "authorship": ("scientific_name_authorship",),
    "taxon_id": (),
    "gbif_id": ("species_key", "taxon_key"),
    **dict.fromkeys(MARK_FIELDS, ()),
}
FIELDS = tuple(_ALIASES)


@dataclass(frozen=True)
class Layout:
    """Where a manifest keeps things, as column positions."""

    header: tuple[str, ...]
    fields: Mapping[str, int]
    ids: tuple[int, ...]
    """Columns that may name the plant, best first."""
    passthrough: Mapping[str, int]


NO_LAYOUT = Layout((), {}, (), {})


def header_key(header: str) -> str:
    """`Plant ID`, `plant_id` and `plantId` are one header, as are `dwc:family` and `family`."""
    term = re.sub(r"^(dwc:|https?://rs\.tdwg\.org/dwc/terms/)", "", header.casefold())
    return re.sub(r"[\W_]", "", term) or term


_KNOWN_KEYS = {header_key(name) for field in FIELDS for name in (field, *_ALIASES[field])} | {"id"}


def count_known(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    return len(set(map(header_key, cells)) & _KNOWN_KEYS.union(map(header_key, chosen.values())))


def check_fields(chosen: Mapping[str, str]) -> None:
    for field in chosen:
        if field not in FIELDS:
            raise OptionError(
                "invalid_column", f"{field!r} is not a field; the fields are {', '.join(FIELDS)}"
            )


def find_layout(name: str, header: Sequence[str], chosen: Mapping[str, str]) -> Layout:
    """`chosen` maps a field to its header, and overrides what would be recognised."""
    keys = [header_key(cell) for cell in header]
    listed = ", ".join(filter(None, header))[:300]
    for field, wanted in chosen.items():
        if header_key(wanted) not in keys:
            raise DatasetError(
                "missing_column", f"{name} has no column {wanted!r} for {field}; it has: {listed}"
            )
    if "occurrenceid" in keys:
        # In a GBIF download, gbifID numbers the occurrence and not the species.
        keys = ["" if cell == "gbifID" else key for cell, key in zip(header, keys, strict=True)]

    taken = set(map(header_key, chosen.values()))

    def positions(field: str) -> list[int]:
        if field in chosen:
            wanted = [header_key(chosen[field])]
        else:
            wanted = [k for k in map(header_key, (field, *_ALIASES[field])) if k not in taken]
        found = [key for key in wanted if key in keys]
        if found and keys.count(found[0]) > 1:
            raise DatasetError(
                "invalid_manifest",
                f"{name} has two columns named {header[keys.index(found[0])]!r}; rename one",
            )
        return [keys.index(key) for key in found]

    fields = {field: found[0] for field in FIELDS if (found := positions(field))}
    ids = positions("plant_id")
    if "plantid" in keys and "plant_id" not in chosen:
        ids = ids[:1]
    # Beside a path, a bare `id` mostly numbers the rows; in iNaturalist's export it is the plant.
    if not ids and "id" in keys and ("path" not in fields or "userlogin" in keys):
        ids = [keys.index("id")]
    if "path" not in fields and not ids:
        raise DatasetError(
            "missing_column",
            f"{name} has no path column, and no id to match to file names; it has: {listed}. "
            "Name one, as in --column path=HEADER or --column plant_id=HEADER",
        )

    consumed = {fields[field] for field in ("path", *MARK_FIELDS) if field in fields}
    consumed |= {position for position in ids if keys[position] == "plantid"}
    passthrough: dict[str, int] = {}
    for position, cell in enumerate(header):
        if cell and position not in consumed:
            passthrough[f"{cell} ({position + 1})" if cell in passthrough else cell] = position
    return Layout(tuple(header), fields, tuple(ids), passthrough)

"""What an export's columns hold: those of any manifest, and those that only fetching reads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Literal

from leafset.datasets.manifests.columns import (
    Layout,
    check_fields,
    count_known,
    find_layout,
)
from leafset.errors import DatasetError
from leafset.fetching.photos import at_size
from leafset.observations.licences import parse_licence
from leafset.tables.columns import Header, header_key
from leafset.tables.table import Table

Origin = Literal["inaturalist", "gbif", "darwin_core", "unknown", "own"]
"""A table is the user's `own` only if nothing in it hints at an export, or if they say so."""

_IMAGE_ADDRESSES = (
    *(
        f"{thing}{word}"
        for thing in ("image", "photo", "picture", "img", "media")
        for word in ("url", "link", "urls", "uri", "address")
    ),
    *("accessuri", "acaccessuri", "associatedmedia"),
)
# These count only if they hold addresses, which in an export are those of web pages.
_OTHER_ADDRESSES = (
    *("path", "image", "photo", "picture", "file", "filename", "identifier", "url", "link"),
)
_OWN_FIELDS = {
    "grade": ("grade", "qualitygrade"),
    "country": ("countrycode",),
    "kingdom": ("kingdom", "taxonkingdomname", "iconictaxonname"),
    "basis": ("basisofrecord",),
    "status": ("occurrencestatus",),
    "individuals": ("individualcount",),
    "source": ("source", "datasetname", "institutioncode"),
    "record_url": ("recordurl",),
    "geoprivacy": ("geoprivacy",),
    "taxon_geoprivacy": ("taxongeoprivacy",),
    "accuracy": ("positionalaccuracy",),
}
_CHOOSABLE = ("url", "grade", "country")
_INATURALIST_KEYS = {
    *("userlogin", "observedon", "observedonstring", "timeobservedat", "qualitygrade"),
    *("iconictaxonname", "speciesguess", "placeguess", "captivecultivated", "geoprivacy"),
    *("taxongeoprivacy", "positionalaccuracy", "publicpositionalaccuracy", "soundurl", "taglist"),
    *("numidentificationagreements", "numidentificationdisagreements", "oauthapplicationid"),
    *(f"taxon{rank}name" for rank in ("kingdom", "phylum", "class", "order", "family", "genus")),
    "taxonspeciesname",
}
# An export may have any of its columns unticked, but is of no use without these.
_INATURALIST_CORE = {"imageurl", "scientificname"}
_DARWIN_CORE_KEYS = {"occurrenceid", "associatedmedia", "accessuri", "acaccessuri"}
_PUBLIC_HOST = re.compile(
    r"https?://[^/]*(inaturalist|gbif\.org|flickr|wikimedia|plantnet|observation\.org|waarneming"
    r"|idigbio|ala\.org\.au|tela-botanica)",
    re.IGNORECASE,
)
_LICENCE_HEADER = re.compile(r"li[cz]en[csztç]|rights$|^usageterms$")
# `parse_licence` alone would take "C. avellana" for a copyright.
_PLAIN_LICENCE = re.compile(
    r"\bcc[ _-]?(by|0)|creative ?commons|rights reserved|^public domain", re.I
)
_MEDIA_FIELDS = {
    "url": ("accessuri", "acaccessuri", "identifier"),
    "type": ("type", "dctype"),
    "format": ("format", "dcformat"),
    "licence": ("license", "webstatement", "usageterms", "rights", "dcrights"),
    "credit": ("creator", "dccreator", "rightsholder", "owner"),
}
_JOINING_KEYS = ("gbifid", "coreid", "id", "occurrenceid")
_KNOWN_KEYS = {*_IMAGE_ADDRESSES, *_INATURALIST_KEYS, "url", "link", "identifier", "coreid"}
_IMAGE_FILE = re.compile(r"https?://\S+\.(jpe?g|png|webp|tiff?)(\?\S*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    origin: Origin
    layout: Layout
    own: Mapping[str, int]
    """The positions of `url`, `key` and the fields of `_OWN_FIELDS`, where there are any."""

    @cached_property
    def used(self) -> list[int]:
        layout = self.layout
        return sorted({*layout.fields.values(), *layout.ids, *layout.names, *self.own.values()})

    @property
    def is_table(self) -> bool:
        """Whether it is of no publisher or standard that is known."""
        return self.origin in ("own", "unknown")

    @property
    def field_headers(self) -> dict[str, str]:
        chosen = {name: self.layout.header[at] for name, at in self.own.items()}
        return {name: chosen[name] for name in _CHOOSABLE if name in chosen} | {
            name: header
            for name, header in self.layout.field_headers.items()
            if name in ("species", "observer", "latitude", "longitude", "date", "licence")
        }


def known_columns(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    return count_known(cells, chosen) + len(_KNOWN_KEYS.intersection(map(header_key, cells)))


def find_columns(
    table: Table, chosen: Mapping[str, str], *, has_media: bool, own_photos: bool = False
) -> Columns:
    """`chosen` maps a field to its header, as for a manifest. `path` is another word for `url`."""
    chosen = {"url" if name == "path" else name: header for name, header in chosen.items()}
    of_manifests = {name: header for name, header in chosen.items() if name not in _CHOOSABLE}
    check_fields(of_manifests)
    header = Header(table.header)
    origin = "own" if own_photos and not has_media else _origin(table, header, has_media)
    own = header.find(_OWN_FIELDS)
    if not has_media and (at := _address_column(table, header, origin)) is not None:
        own["url"] = at
    if origin != "own" and (joining := _joining(table)):
        own["key"] = joining[0]
    if origin == "inaturalist" and "url" in header.positions:
        own["record_url"] = header.positions["url"]
    for name in chosen.keys() & _CHOOSABLE:
        own.pop(name, None)
        if chosen[name]:
            own[name] = header.chosen(table.name, name, chosen[name])
    if ("key" if has_media else "url") not in own:
        raise _no_addresses(table, origin)
    # A manifest needs a path, for which the address or the record's key stands in.
    stand_in = {"path": header.distinct[own["key" if has_media else "url"]]}
    layout = find_layout(table, of_manifests | stand_in)
    if origin != "own" and "key" in own and "plant_id" not in chosen:
        is_public = origin in ("inaturalist", "gbif")
        layout = replace(
            layout, ids=(own["key"], *layout.ids) if is_public else (*layout.ids, own["key"])
        )
    is_unstated = not has_media and "licence" not in layout.fields and "licence" not in chosen
    if is_unstated and (at := _licence_column(table, header)) is not None:
        layout = replace(layout, fields={**layout.fields, "licence": at})
    if origin == "own" and not own_photos and _may_be_export(table, header, layout, own):
        origin = "unknown"
    return Columns(origin, layout, own)


def media_columns(table: Table) -> dict[str, list[int]]:
    """The positions of `key` and of the fields of `_MEDIA_FIELDS`, best first."""
    header = Header(table.header)
    found = {name: header.among(wanted) for name, wanted in _MEDIA_FIELDS.items()}
    found["key"] = _joining(table)
    if not (found["key"] and found["url"]):
        raise DatasetError(
            "missing_column",
            f"{table.name} needs the columns gbifID and identifier; it has: {header}",
        )
    return found


def _joining(table: Table) -> list[int]:
    return Header(table.header).among(_JOINING_KEYS)[:1] if table.key is None else [table.key]


def _origin(table: Table, header: Header, has_media: bool) -> Origin:
    keys = header.positions
    # A manifest's `gbif_id` is the species' key, and a download's `gbifID` the record's.
    if "gbifid" in keys and (has_media or header.cells[keys["gbifid"]].lower() == "gbifid"):
        return "gbif"
    if has_media:
        return "darwin_core"
    signs = len(_INATURALIST_KEYS & keys.keys())
    if keys.keys() >= _INATURALIST_CORE:
        addresses = _values(table, keys["imageurl"])
        signs += 1 + any(at_size(address, "medium") for address in addresses)
    return "inaturalist" if signs > 1 else "own"


def _may_be_export(table: Table, header: Header, layout: Layout, own: Mapping[str, int]) -> bool:
    """A plain list has only addresses and a manifest's columns, and no public site's photos."""
    keys = header.positions
    plain = {*layout.fields.values(), *layout.ids, *layout.names, keys.get("id")}
    return (
        not plain.issuperset(keys.values())
        or keys.keys() >= _INATURALIST_CORE
        or not keys.keys().isdisjoint(_INATURALIST_KEYS | _DARWIN_CORE_KEYS)
        or any(map(_PUBLIC_HOST.match, _values(table, own["url"])))
    )


def _licence_column(table: Table, header: Header) -> int | None:
    """Under a header that no manifest has: by a part of its name, or by what it holds."""

    def holds_licences(at: int) -> bool:
        values = [value for value in _values(table, at) if value]
        stated = [
            value for value in values if _PLAIN_LICENCE.search(value) and parse_licence(value)
        ]
        return 2 * len(stated) > len(values)

    named = (at for key, at in header.positions.items() if _LICENCE_HEADER.search(key))
    return next(chain(named, filter(holds_licences, header.positions.values())), None)


def _values(table: Table, at: int) -> list[str]:
    return [row[at] for row in table.sample if at < len(row)]


def _address_column(table: Table, header: Header, origin: Origin) -> int | None:
    values = partial(_values, table)
    sure = header.among(_IMAGE_ADDRESSES)
    likely = [*sure, *(header.among(_OTHER_ADDRESSES) if origin == "own" else ())]
    filled = (at for at in likely if any("://" in value for value in values(at)))
    of_images = (
        at for at in header.positions.values() if any(map(_IMAGE_FILE.fullmatch, values(at)))
    )
    return next(iter([*filled, *sure, *sorted(of_images)]), None)


def _no_addresses(table: Table, origin: Origin) -> DatasetError:
    advice = {
        "gbif": "GBIF keeps them in multimedia.txt, which a Simple download lacks; download the "
        "same search as a Darwin Core Archive, and give the whole zip or folder",
        "inaturalist": "export it again with the column image_url",
    }
    usual = f"it has: {Header(table.header)}. Say which holds them, as in --column url=HEADER"
    return DatasetError(
        "missing_column",
        f"{table.name} has no column of image addresses; {advice.get(origin, usual)}",
    )

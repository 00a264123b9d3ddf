"""The training set's zip, made as it is sent: the images without GPS, and then their manifest."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from zipstream import ZIP_DEFLATED, ZipStream

from leafset.datasets.manifests.headers import MARK_FIELDS
from leafset.errors import ImageError
from leafset.exports.spreadsheet import Cell, table_chunks
from leafset.files.entries import is_document
from leafset.names.parsing import parse_name
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset.observations.geotags import remove_geotags
from leafset.tables.columns import header_key
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.plants.records import LeafRecord, PlantRecord, load_plants
from leafset_platform.storage.images import stream_original

_SPECIES_FIELDS = ("family", "common_name", "authorship", "taxon_id", "gbif_id")
# `train` prefers these headers to their aliases, so no column of the user's can change a species.
_OBSERVATION = ("latitude", "longitude", "coordinate_uncertainty", "date", "observer")
_HEADER = (
    *("path", "species", "plant_id", "genus", "qualifier", *_SPECIES_FIELDS, *MARK_FIELDS),
    *("external_id", "original_filename", "determined_at", "was_in_set", "metadata"),
    *("determined_by", *_OBSERVATION, "organ", "licence", "determination_basis"),
)
_PIECE = 256 * 1024


def training_zip(
    deployment: Deployment,
    plants: Iterable[PlantRecord],
    columns: Sequence[str],
    taxonomy: Taxonomy,
) -> Iterator[bytes]:
    """`columns` are the user's own, which follow ours."""
    # Images do not shrink, but some readers refuse a streamed entry that is not Deflate.
    archive = ZipStream(compress_type=ZIP_DEFLATED, compress_level=0)
    with tempfile.TemporaryFile() as manifest:
        manifest.writelines(table_chunks(_header(columns), ()))
        for plant in plants:
            species = _species_of(deployment, plant, taxonomy)
            own = [(plant.passthrough or {}).get(name) for name in columns]
            for leaf in filter(is_trainable, plant.leaves):
                if not (image := _image_of(deployment, plant, leaf)):
                    continue
                path = f"images/{plant.id}/{leaf.id}{_suffix(leaf.filename)}"
                archive.add(_drained(image), path, size=len(image))
                yield from filter(None, archive.all_files())
                _, line = table_chunks((), [[*_row(path, species, plant, leaf), *own]])
                manifest.write(line)
        size = manifest.tell()
        manifest.seek(0)
        archive.add(iter(partial(manifest.read, _PIECE), b""), "manifest.csv", size=size)
        yield from filter(None, archive)


def is_trainable(leaf: LeafRecord) -> bool:
    """A manifest cannot say which of a page's leaves were left out, so such a page stays behind."""
    return bool(leaf.evidence) and not leaf.left_out


def _image_of(deployment: Deployment, plant: PlantRecord, leaf: LeafRecord) -> bytearray | None:
    """Whole, as its geotags may be anywhere. None if it has been deleted since the export began."""
    image = bytearray()
    try:
        for piece in stream_original(deployment.blobs, plant.client_id, leaf.digest, leaf.entry):
            image += piece
    except NotFound:
        return None
    except ImageError:
        # In a batch's zip, a deleted image is overwritten.
        stored = load_plants(deployment.database, [plant.id])
        if any(each.id == leaf.id for its in stored for each in its.leaves):
            raise
        return None
    remove_geotags(image)
    return image


def _drained(image: bytearray) -> Iterator[bytes]:
    """It is empty before the next one is read."""
    for start in range(0, len(image), _PIECE):
        yield bytes(image[start : start + _PIECE])
    image.clear()


def _header(columns: Sequence[str]) -> list[str]:
    """A column with one of our headers, such as the old `species`, gets `original_` in front."""
    header, ours, theirs = list(_HEADER), set(map(header_key, _HEADER)), set(columns)
    for name in columns:
        free = name
        while header_key(free) in ours or (free != name and free in theirs):
            free = f"original_{free}"
        header.append(free)
    return header


def _species_of(deployment: Deployment, plant: PlantRecord, taxonomy: Taxonomy) -> Species:
    """With what the taxonomy and the plant's model know of it, so that the next model does too."""
    name = plant.determined_species or ""
    known = deployment.models.load(plant.model_id).species
    unknown = Species(name, taxon_id=plant.determined_taxon_id)
    return taxonomy.rename_species(next((each for each in known if each.name == name), unknown))


def _suffix(filename: str) -> str:
    """The zip keeps only the suffix of a user's file name, unless `train` would skip it."""
    found = re.search(r"\.[A-Za-z0-9]{1,4}\Z", filename)
    return found[0].lower() if found and not is_document(f"leaf{found[0]}") else ""


def _row(path: str, species: Species, plant: PlantRecord, leaf: LeafRecord) -> list[Cell]:
    marks, name = leaf.marks or {}, parse_name(species.name)
    points = (marks.get(mark, ("", "")) for mark in ("base", "apex", "edge"))
    seen = plant.observation.as_given
    observed = (seen.latitude, seen.longitude, seen.uncertainty, seen.date, seen.observer)
    return [
        path,
        species.name,
        plant.id,
        name.genus if name.rank else None,
        name.qualifier,
        *(getattr(species, field) for field in _SPECIES_FIELDS),
        # As text, which is not rounded.
        *(str(fraction) for point in points for fraction in point),
        plant.external_id,
        leaf.filename,
        plant.determined_at.isoformat(timespec="seconds") if plant.determined_at else None,
        plant.determined_in_set,
        json.dumps(plant.metadata, ensure_ascii=False) if plant.metadata else None,
        plant.determined_by,
        *(None if value is None else str(value) for value in observed),
        leaf.organ,
        plant.licence,
        plant.determined_basis,
    ]

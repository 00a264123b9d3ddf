"""The training set's zip, made as it is sent: the original images, and then their manifest."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from zipstream import ZIP_DEFLATED, ZipStream

from leafset.datasets.files.entries import is_document
from leafset.datasets.manifests.columns import MARK_FIELDS
from leafset.exports.spreadsheet import Cell, table_chunks
from leafset.model.species import Species
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.plants.records import LeafRecord, PlantRecord
from leafset_platform.storage.images import stream_original

_SPECIES_FIELDS = ("family", "common_name", "authorship", "taxon_id", "gbif_id")
_HEADER = (
    *("path", "species", "plant_id", *_SPECIES_FIELDS, *MARK_FIELDS),
    *("external_id", "original_filename", "determined_at", "was_in_set"),
)
_PIECE = 256 * 1024


def training_zip(deployment: Deployment, plants: Iterable[PlantRecord]) -> Iterator[bytes]:
    # Images do not shrink, but some readers refuse a streamed entry that is not Deflate.
    archive = ZipStream(compress_type=ZIP_DEFLATED, compress_level=0)
    with tempfile.TemporaryFile() as manifest:
        manifest.writelines(table_chunks(_HEADER, ()))
        for plant in plants:
            species = _species_of(deployment, plant)
            for leaf in (leaf for leaf in plant.leaves if leaf.evidence):
                pieces = stream_original(deployment.blobs, plant.client_id, leaf)
                try:
                    head = next(pieces)
                except NotFound:  # Deleted since the export began.
                    continue
                path = f"images/{plant.id}/{leaf.id}{_suffix(leaf.filename)}"
                archive.add(chain([head], pieces), path, size=leaf.size)
                yield from filter(None, archive.all_files())
                _, line = table_chunks((), [_row(path, species, plant, leaf)])
                manifest.write(line)
        size = manifest.tell()
        manifest.seek(0)
        archive.add(iter(partial(manifest.read, _PIECE), b""), "manifest.csv", size=size)
        yield from filter(None, archive)


def _species_of(deployment: Deployment, plant: PlantRecord) -> Species:
    """With its family and ids if the plant's model knows it, so that the next model does too."""
    name = plant.determined_species or ""
    known = deployment.models.load(plant.model_id).species
    return next((species for species in known if species.name == name), Species(name))


def _suffix(filename: str) -> str:
    """The zip keeps only the suffix of a user's file name, unless `train` would skip it."""
    found = re.search(r"\.[A-Za-z0-9]{1,4}\Z", filename)
    return found[0].lower() if found and not is_document(f"leaf{found[0]}") else ""


def _row(path: str, species: Species, plant: PlantRecord, leaf: LeafRecord) -> list[Cell]:
    marks = leaf.marks or {}
    points = (marks.get(name, ("", "")) for name in ("base", "apex", "edge"))
    return [
        path,
        species.name,
        plant.id,
        *(getattr(species, name) for name in _SPECIES_FIELDS),
        # As text, which is not rounded.
        *(str(fraction) for point in points for fraction in point),
        plant.external_id,
        leaf.filename,
        plant.determined_at.isoformat(timespec="seconds") if plant.determined_at else None,
        plant.determined_in_set,
    ]

"""The plants in a batch's archive, within the service's limits."""

from collections.abc import Mapping
from typing import BinaryIO

from leafset.datasets.collection import Collection, Plant
from leafset.datasets.manifests.manifest import ManifestFile
from leafset.datasets.reader import WRONG_MANIFEST, find_unpaired, read_archive
from leafset.errors import DatasetError
from leafset_platform.settings import Settings

MAX_ID_LENGTH = 255


def count_readable(collection: Collection) -> int:
    """The leaves that will join the backlog."""
    return sum(leaf.problem is None for leaf in collection.leaves)


def read_contents(
    archive: BinaryIO,
    name: str,
    manifest: ManifestFile | None,
    field_headers: Mapping[str, str] | None,
    settings: Settings,
) -> tuple[Collection, list[Plant]]:
    """Reads the directory and the manifest, and no image. Raises `DatasetError`."""
    collection = read_archive(
        archive, name=name, manifest=manifest, columns=field_headers, limits=settings.batch_limits
    )
    if (unpaired := find_unpaired(collection, name)) and unpaired.code == WRONG_MANIFEST:
        raise DatasetError(unpaired.code, unpaired.message)
    plants = collection.plants()
    for plant in plants:
        if len(plant.plant_id or "") > MAX_ID_LENGTH:
            raise DatasetError(
                "invalid_manifest",
                f"row {plant.leaves[0].row}: a plant's id may have {MAX_ID_LENGTH} characters",
            )
        if len(plant.leaves) > settings.max_plant_leaves:
            raise DatasetError(
                "too_many_images",
                f"plant {plant.plant_id} has {len(plant.leaves):,} leaves, over the limit of "
                f"{settings.max_plant_leaves:,}; check which column names the plant",
            )
    return collection, plants

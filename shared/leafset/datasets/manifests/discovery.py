"""Finds the manifest, if there is one, among the files of a folder or an archive."""

import posixpath
from collections.abc import Mapping

from leafset.datasets.files.entries import Files, is_table
from leafset.datasets.manifests.manifest import (
    Manifest,
    ManifestFile,
    check_manifest_size,
    read_manifest,
)
from leafset.errors import DatasetError, ImageError

# A column of Leafset's own results and audits, which are often saved beside the images.
_RESULTS_COLUMN = "name_probability"


def load_manifest(files: Files, entry: str, columns: Mapping[str, str]) -> Manifest:
    name = files.shown(entry)
    check_manifest_size(name, files.size(entry), files.limits)
    try:
        data = files.read(entry)
    except ImageError as error:
        raise DatasetError("invalid_manifest", error.naming(name).message) from error
    return read_manifest(ManifestFile(name, data), columns, files.limits)


def discover_manifest(files: Files, columns: Mapping[str, str]) -> tuple[str, Manifest] | None:
    """The table named `manifest`, or else the only one that reads as a manifest, and its entry."""
    tables = [entry for entry in files.entries if is_table(entry)]
    named = [entry for entry in tables if posixpath.basename(entry).lower().startswith("manifest.")]
    found: list[tuple[str, Manifest]] = []
    for entry in named or tables:
        try:
            manifest = load_manifest(files, entry, columns)
        except DatasetError as error:
            # Notes and unrelated tables are no fault, but a manifest that cannot be read is.
            unrelated = error.code == "missing_column" and not columns
            if named or not (unrelated or entry.lower().endswith(".txt") or not files.size(entry)):
                raise
        else:
            if named or _describes_images(manifest):
                found.append((entry, manifest))
        if len(found) > 1:
            raise DatasetError(
                "several_manifests",
                f"{files.name} holds the manifests {found[0][0]} and {found[1][0]}; "
                "give the one that you mean, or keep only that one",
            )
    return found[0] if found else None


def _describes_images(manifest: Manifest) -> bool:
    """Any table may have an `id` column, so that alone makes no manifest."""
    layout = manifest.layout
    telling = {"path", "plant_id", "species"} & layout.fields.keys()
    return bool(telling) and _RESULTS_COLUMN not in layout.header

"""Finds the manifest, if there is one, among the files of a folder or an archive."""

import posixpath
from collections.abc import Mapping

from leafset.datasets.manifests.manifest import Manifest, load_manifest
from leafset.errors import DatasetError
from leafset.files.entries import Files, is_table
from leafset.tables.darwin_core import find_descriptor

# A column of Leafset's own results and audits, which are often saved beside the images.
_RESULTS_COLUMN = "name_probability"


def possible_manifests(files: Files) -> tuple[list[str], bool]:
    """The entries that may be the manifest, and whether their names say so."""
    tables = [entry for entry in files.entries if is_table(entry)]
    named = [entry for entry in tables if posixpath.basename(entry).lower().startswith("manifest.")]
    if not named and (descriptor := find_descriptor(files)):
        named = [descriptor]
    return named or tables, bool(named)


def discover_manifest(files: Files, columns: Mapping[str, str]) -> tuple[str, Manifest] | None:
    """One named `manifest`, a Darwin Core Archive's, or the only table that reads as one."""
    entries, named = possible_manifests(files)
    found: list[tuple[str, Manifest]] = []
    for entry in entries:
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
        if sum(manifest.has_paths for _, manifest in found) > 1:
            break
    # A register of accessions often lies beside the list of files.
    found = [each for each in found if each[1].has_paths] or found
    if len(found) > 1:
        raise DatasetError(
            "several_manifests",
            f"{files.name} holds the manifests {found[0][0]} and {found[1][0]}; "
            "give the one that you mean, or keep only that one",
        )
    return found[0] if found else None


def _describes_images(manifest: Manifest) -> bool:
    """Any table may have an `id` column, so that alone makes no manifest."""
    headers = manifest.layout.field_headers
    has_ids = headers.get("plant_id", "id").lower() != "id"
    telling = has_ids or bool({"path", "species", "genus"} & headers.keys())
    return telling and _RESULTS_COLUMN not in manifest.layout.header

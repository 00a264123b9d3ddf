"""One reader of images, folders, zips and manifests, for every command and for the service."""

import posixpath
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from leafset.datasets.by_id import pair_by_id
from leafset.datasets.by_path import pair_by_path
from leafset.datasets.collection import Collection, Leaf
from leafset.datasets.labelled import as_one_of_several, labelled_by_folder
from leafset.datasets.manifests.columns import check_fields
from leafset.datasets.manifests.discovery import discover_manifest
from leafset.datasets.manifests.manifest import Manifest, ManifestFile, load_manifest, read_manifest
from leafset.errors import DatasetError, ImageError, IncompleteInput, OptionError
from leafset.files.archive import Archive
from leafset.files.entries import Files, composed, is_document, is_table
from leafset.files.folder import Folder
from leafset.files.limits import DEFAULT_LIMITS, LABELLED_LIMITS, Limits
from leafset.results.result import Notice
from leafset.tables.darwin_core import DESCRIPTOR, find_descriptor
from leafset.wording import counted, listed

FETCH_REPORT, FETCH_NAMES = "fetch-report.csv", "fetch-names.txt"
FETCH_DETAILS = "fetch-species.jsonl"
"""What `leafset fetch` leaves beside its manifest."""
WRONG_MANIFEST = "wrong_manifest"


def read_archive(
    file: BinaryIO,
    *,
    name: str = "archive",
    manifest: ManifestFile | None = None,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Collection:
    """List a zip's leaves, which can be read while `file` is open.

    `manifest` replaces any inside the zip, and `columns` maps fields to its headers.
    """
    columns = columns or {}
    check_fields(columns)
    archive = Archive(file, name, limits)
    given = read_manifest(manifest, columns, limits) if manifest else None
    return read_files(archive, given, columns)


@contextmanager
def open_collection(
    paths: Sequence[Path],
    *,
    manifest: Path | None = None,
    images: Path | None = None,
    columns: Mapping[str, str] | None = None,
    labelled: bool = False,
    extending: bool = False,
    limits: Limits | None = None,
) -> Iterator[Collection]:
    """List the leaves of images, folders, zips and manifests.

    `manifest` describes the folder or zip in `paths`; `images` is the folder or zip that the
    manifest in `paths` describes. With `labelled`, folders name species and plants where there
    is no manifest. Labelled images that are `extending` a model may be of one species.
    """
    columns = columns or {}
    check_fields(columns)
    limits = limits or (LABELLED_LIMITS if labelled else DEFAULT_LIMITS)
    if manifest or images:
        if len(paths) != 1 or (manifest and images) or (images and not _may_be_manifest(paths[0])):
            raise OptionError(
                "invalid_paths",
                "give one manifest with --images, or one folder or zip with --manifest",
            )
        manifest, paths = manifest or paths[0], [images or paths[0]]

    with ExitStack() as stack:
        with _naming_flags():
            given = _load(manifest, columns, limits, stack) if manifest else None
            parts, inputs = [], list(dict.fromkeys(paths))
            for path in inputs:
                if files := _open_files(path, limits, stack):
                    parts.append(read_files(files, given, columns))
                    if labelled and not parts[-1].field_headers:
                        parts[-1] = labelled_by_folder(parts[-1], extending or len(inputs) > 1)
                elif given:
                    raise DatasetError("no_images", f"{path} is not a folder or a zip")
                elif is_table(path.name):
                    listing = _load(path, columns, limits, stack)
                    parts.append(_read_beside(listing, Folder(path.parent, limits)))
                elif (labelled or len(paths) == 1) and not path.exists():
                    raise DatasetError("missing_file", f"{path}: there is no such file or folder")
                else:
                    leaf = Leaf(composed(str(path)), Folder(path.parent, limits), path.name)
                    parts.append(Collection((leaf,)))
                if labelled and len(inputs) > 1:
                    parts[-1] = as_one_of_several(parts[-1], path)
        yield Collection(
            tuple(chain.from_iterable(part.leaves for part in parts)),
            tuple(dict.fromkeys(chain.from_iterable(part.columns for part in parts))),
            tuple(chain.from_iterable(part.notices for part in parts)),
            tuple(chain.from_iterable(part.found_manifests for part in parts)),
            dict(ChainMap(*(dict(part.field_headers) for part in parts))),
        )


@contextmanager
def _naming_flags() -> Iterator[None]:
    """The service shows these messages on its page too, so flags are added only here."""
    try:
        yield
    except IncompleteInput as error:
        raise DatasetError(error.code, error.message + error.flags) from error


def _may_be_manifest(path: Path) -> bool:
    is_archive = path.is_dir() or path.suffix.lower() == ".zip" or path.name == DESCRIPTOR
    return is_archive or is_table(path.name)


def _load(path: Path, columns: Mapping[str, str], limits: Limits, stack: ExitStack) -> Manifest:
    files = _open_files(path, limits, stack)
    if files is None:
        return load_manifest(Folder(path.parent, limits), path.name, columns)
    if descriptor := find_descriptor(files):
        return load_manifest(files, descriptor, columns)
    raise OptionError(
        "invalid_paths", f"{path} is no manifest, and no Darwin Core Archive with a {DESCRIPTOR}"
    )


def _open_files(path: Path, limits: Limits, stack: ExitStack) -> Files | None:
    try:
        if path.is_dir():
            return Folder(path, limits)
        if path.suffix.lower() == ".zip":
            return Archive(stack.enter_context(path.open("rb")), str(path), limits)
    except OSError as error:
        raise DatasetError("unreadable_file", f"{path}: {error.strerror}") from error
    return None


def _read_beside(manifest: Manifest, folder: Folder) -> Collection:
    """A manifest on its own may list only some of the images around it, as a split does."""
    if not manifest.has_paths:
        raise DatasetError(
            "missing_column",
            f"{manifest.name} has no path column; add --images DIR to match its ids to file names",
        )
    return _described(list(pair_by_path(manifest, folder, "", [])), manifest, [])


def _described(leaves: list[Leaf], manifest: Manifest, notices: list[Notice]) -> Collection:
    return Collection(
        tuple(leaves),
        tuple(manifest.layout.passthrough),
        (*notices, *manifest.notices()),
        field_headers=manifest.layout.field_headers,
    )


def read_files(files: Files, manifest: Manifest | None, columns: Mapping[str, str]) -> Collection:
    images = [entry for entry in files.entries if not is_document(entry)]
    if not images and find_descriptor(files):
        message = f"{files.name} holds no images, only a list of occurrences"
        raise IncompleteInput("no_images", message, "; download the images, and add --images DIR")
    if not images:
        raise DatasetError("no_images", f"{files.name} holds no images")
    own_entry = ""
    if manifest is None and (found := discover_manifest(files, columns)):
        own_entry, manifest = found

    if manifest is None:
        leaves = [Leaf(files.shown(entry), files, entry) for entry in images]
    elif manifest.has_paths:
        leaves = list(pair_by_path(manifest, files, posixpath.dirname(own_entry), images))
    else:
        leaves = list(pair_by_id(manifest, files, images))

    paired = {leaf.entry for leaf in leaves}
    for entry in images:
        if manifest and entry not in paired:
            problem = ImageError("not_in_manifest", f"no row of {manifest.name} lists it")
            leaves.append(Leaf(files.shown(entry), files, entry, problem=problem))

    notices = _garbled_names(files, leaves)
    expected = own_entry, FETCH_REPORT, FETCH_NAMES, FETCH_DETAILS
    others = [entry for entry in files.entries if is_document(entry) and entry not in expected]
    others = [entry for entry in others if entry not in paired]
    # A Darwin Core Archive has many documents, all of which belong to it.
    if others and posixpath.basename(own_entry) != DESCRIPTOR:
        message = f"ignored {counted(len(others), 'file')} neither image nor manifest: "
        notices.append(Notice("files_ignored", message + listed(others)))
    if manifest is None:
        return Collection(tuple(leaves), notices=tuple(notices))
    on_disk = (files.root / own_entry,) if own_entry and isinstance(files, Folder) else ()
    return replace(_described(leaves, manifest, notices), found_manifests=on_disk)


def find_unpaired(collection: Collection, place: str) -> Notice | None:
    """The rows and the images that do not find each other. Its code tells if none do."""
    missing = (leaf for leaf in collection.leaves if leaf.entry is None)
    rows = [leaf.field("path") or leaf.plant_id or leaf.path for leaf in missing]
    images = [leaf.path for leaf in collection.leaves if leaf.problem and leaf.row is None]
    found = {
        f"{counted(len(rows), 'row')} without an image in {place}": rows,
        f"{counted(len(images), 'image')} without a row": images,
    }
    gaps = " and ".join(f"{what} ({listed(names, 3)})" for what, names in found.items() if names)
    if len(rows) + len(images) == len(collection.leaves):
        advice = "Check that it is the sheet of these images, and which column names their files"
        return Notice(WRONG_MANIFEST, f"the sheet fits no image: it leaves {gaps}. {advice}")
    return Notice("unpaired", f"the sheet leaves {gaps}. Those will fail") if gaps else None


def _garbled_names(files: Files, leaves: list[Leaf]) -> list[Notice]:
    """Says why rows miss their files, where the cause is the zip. Raises if all of them do."""
    guessed = files.guessed_names if isinstance(files, Archive) else set()
    garbled = [leaf.path for leaf in leaves if leaf.entry in guessed and leaf.problem]
    sought = (f"{leaf.path}{leaf.plant_id}" for leaf in leaves if leaf.entry is None)
    if not garbled or all(map(str.isascii, sought)):
        return []
    message = (
        f"{files.name} does not state the encoding of its file names, so the manifest's rows "
        f"cannot find {listed(garbled, 2)}; zip it again with UTF-8 names (7-Zip: cu=on), "
        "or rename those files with plain letters"
    )
    if all(leaf.problem for leaf in leaves):
        raise DatasetError("file_name_encoding", message)
    return [Notice("file_name_encoding", message)]

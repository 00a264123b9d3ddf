"""Inputs to train or evaluate on: their folders as labels, and several of them together."""

from dataclasses import replace
from pathlib import Path

from leafset.datasets.collection import Collection, Leaf
from leafset.errors import DatasetError
from leafset.files.archive import Archive
from leafset.files.entries import composed
from leafset.names.parsing import parse_name


def labelled_by_folder(images: Collection, may_be_one_species: bool) -> Collection:
    """SPECIES/leaf.jpg or SPECIES/PLANT/leaf.jpg, below the folder that a zip may wrap them in."""
    folders = [composed(leaf.entry or "").split("/")[:-1] for leaf in images.leaves]
    if (
        isinstance(images.leaves[0].files, Archive)
        and all(len(parts) > 1 and parts[0] == folders[0][0] for parts in folders)
        and not (may_be_one_species and _are_plants_of_a_species(folders))
    ):
        folders = [parts[1:] for parts in folders]
    leaves = (
        replace(
            leaf,
            species=parts[0] if parts else None,
            plant_id="/".join(parts[:2]) if len(parts) > 1 else None,
        )
        for leaf, parts in zip(images.leaves, folders, strict=True)
    )
    return replace(images, leaves=tuple(leaves))


def as_one_of_several(part: Collection, path: Path) -> Collection:
    """Its images' paths say which input they are in. Raises DatasetError if none can be used."""
    sound = [leaf for leaf in part.leaves if not leaf.problem]
    if not sound and (first := part.leaves[0]).problem:
        cause = first.problem.naming(first.path).message
        raise DatasetError("no_images", f"no image of {path} can be read, such as {cause}")
    if not any(leaf.species for leaf in sound):
        raise DatasetError(
            "no_labels",
            f"no image of {path} has a species; each input is a manifest with a species column, "
            "or a folder or zip that holds a folder per species",
        )
    return replace(part, leaves=tuple(replace(leaf, path=_in(path, leaf)) for leaf in part.leaves))


def _in(path: Path, leaf: Leaf) -> str:
    if leaf.entry is not None and not isinstance(leaf.files, Archive):
        return leaf.files.shown(leaf.entry)
    return leaf.path if leaf.path.startswith(str(path)) else f"{composed(str(path))}: {leaf.path}"


def _are_plants_of_a_species(folders: list[list[str]]) -> bool:
    below = {parts[1] for parts in folders}
    return _is_latin(folders[0][0]) and not any(map(_is_latin, below))


def _is_latin(folder: str) -> bool:
    return parse_name(folder).rank not in (None, "genus")

"""Copies of a collection's images, in a folder for each accepted taxon or else for each group."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from leafset.datasets.collection import Leaf
from leafset.errors import ImageError, OptionError
from leafset.files.names import only_words, stem_and_suffix
from leafset.files.outputs import probe_folder
from leafset.results.outcome import PlantOutcome
from leafset.workflows.progress import Progress, quietly, tracked


class SortedFolders:
    """Nothing in `root` is replaced, and an image that is already there is not copied again."""

    def __init__(self, root: Path, inputs: Iterable[Path | None]) -> None:
        """Raises OptionError, before any long work, if `root` will not do."""
        self.root = root
        self.copied = 0
        self._leaves: dict[tuple[str, bool], list[Leaf]] = defaultdict(list)
        for source in filter(None, inputs):
            if root.resolve().is_relative_to(source.resolve()):
                raise self._refusal(f"the next reading of {source} would take in the copies")
        try:
            probe_folder(root)
        except OSError as error:
            raise self._refusal("it is a file" if root.is_file() else error.strerror) from None

    def add(self, leaves: Sequence[Leaf], outcome: PlantOutcome) -> None:
        if taxon := outcome.result and outcome.result.accepted_taxon:
            self._leaves[only_words(taxon.name, "unnamed"), False] += leaves
        elif outcome.group:
            like = f" like {outcome.group_name}" if outcome.group_name else ""
            self._leaves[only_words(f"group {outcome.group:03}{like}", ""), True] += leaves
        else:
            self._leaves["failed", False] += leaves

    def copy(self, progress: Progress = quietly) -> None:
        folders = tracked(self._leaves.items(), "Sorting images", len(self._leaves), progress)
        try:
            for (name, is_group), leaves in folders:
                folder = self._unmixed(name, leaves) if is_group else self.root / name
                for leaf, data in _readable(leaves):
                    folder.mkdir(exist_ok=True)
                    self.copied += _add_file(folder, leaf.entry or leaf.path, data)
        except OSError as error:
            raise self._refusal(error.strerror) from None

    def _unmixed(self, name: str, leaves: Sequence[Leaf]) -> Path:
        """Another collection's group of the same number is of another species."""
        if not (self.root / name).exists():
            return self.root / name
        own = {hashlib.sha256(data).digest() for _, data in _readable(leaves)}

        def is_free(folder: Path) -> bool:
            held = (path for path in folder.glob("[!.]*") if path.is_file())
            digests = (hashlib.sha256(path.read_bytes()).digest() for path in held)
            return not folder.is_file() and all(digest in own for digest in digests)

        return next(filter(is_free, _numbered(self.root, name)))

    def _refusal(self, reason: str | None) -> OptionError:
        message = f"cannot sort into {self.root}: {reason}; give another folder"
        return OptionError("unwritable_output", message)


def _readable(leaves: Iterable[Leaf]) -> Iterator[tuple[Leaf, bytes]]:
    """The results already say why the others cannot be read."""
    for leaf in leaves:
        with suppress(ImageError):
            yield leaf, leaf.read()


def _numbered(folder: Path, stem: str, suffix: str = "") -> Iterator[Path]:
    stems = chain([stem], (f"{stem} ({number})" for number in count(2)))
    return (folder / f"{each}{suffix}" for each in stems)


def _add_file(folder: Path, source: str, data: bytes) -> bool:
    """False if it is there already."""
    for path in _numbered(folder, *stem_and_suffix(source)):
        with suppress(FileExistsError):
            _create(path, data)
            return True
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            break
    return False


def _create(path: Path, data: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(data)
    except BaseException:
        path.unlink()
        raise

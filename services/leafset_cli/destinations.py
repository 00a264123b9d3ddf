"""Files that a command will write, checked before its long work begins."""

import os
from collections.abc import Iterable
from pathlib import Path

from leafset.errors import ModelError, OptionError
from leafset.files.outputs import check_untouched, holds_data, probe_folder


def check_destinations(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], model: Path | None = None
) -> None:
    """`model` is one more output, to which a model is written."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, [model, *outputs]):
        if reason := _obstacle(path, taken):
            raise OptionError("unwritable_output", f"cannot write {path}: {reason}")
        if path is model:
            _check_is_model(path)
        else:
            check_untouched(path)
        taken.add(path.resolve())


def _check_is_model(path: Path) -> None:
    """A model's own checksum shows that Leafset wrote it, on whichever machine."""
    from leafset.model.file import STARTERS, load_model, starter_path

    if path.resolve() in [starter_path(name).resolve() for name in STARTERS]:
        raise OptionError("unwritable_output", f"cannot write {path}: it is part of Leafset")
    try:
        if holds_data(path):
            load_model(path.resolve())
    except ModelError:
        raise OptionError(
            "output_exists",
            f"{path} is not a model that this Leafset can read, so it is not overwritten; give "
            "another name, or move or delete the file",
        ) from None


def _obstacle(path: Path, taken: set[Path]) -> str | None:
    try:
        if any(_is_same(path, other) for other in taken):
            return "this command also reads or writes that file"
        if path.is_dir():
            return "it is a folder; give a file name"
        if path.exists() and not os.access(path, os.W_OK):
            return "it is read-only"
        if path.is_file():
            # On Windows this fails while Excel has the file open.
            path.open("ab").close()
        if path.is_file() or not path.exists():
            probe_folder(path.parent)
    except OSError as error:
        return error.strerror
    return None


def _is_same(path: Path, other: Path) -> bool:
    """Also under a second name: a hard link, or other letter case on some systems."""
    return path.resolve() == other or (path.is_file() and other.is_file() and path.samefile(other))

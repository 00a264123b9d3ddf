"""Files that are written for a user, who may then work in them.

A digest of each is noted in the cache. Only a file that still has such a digest is replaced.
"""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from leafset.errors import OptionError
from leafset.system import cache_directory


def holds_data(path: Path) -> bool:
    """A pipe, a device or an empty file has nothing to lose."""
    return path.is_file() and path.stat().st_size > 0


def probe_folder(folder: Path) -> None:
    """Makes it if need be. Raises OSError unless a file can be made in it."""
    folder.mkdir(parents=True, exist_ok=True)
    # Not tempfile, which on Windows tries an unwritable folder again and again.
    probe = folder / f".{uuid.uuid4().hex}"
    probe.touch()
    probe.unlink()


def check_untouched(path: Path) -> None:
    """Raises OptionError if replacing the file could lose a person's work."""
    if holds_data(path) and not _receipt(path).exists():
        raise OptionError(
            "output_exists",
            f"{path} was changed since Leafset wrote it, or was not written by Leafset here, so "
            "it is not overwritten; give another name, or move or delete the file",
        )


@contextmanager
def writing_output(path: Path) -> Iterator[BinaryIO]:
    """What an interrupted job had written is kept, and a rerun may replace it."""
    check_untouched(path)
    file = path.open("wb")
    try:
        with file:
            yield file
    finally:
        # Without a cache, the file is only safer.
        with suppress(OSError):
            if holds_data(path):
                receipt = _receipt(path)
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()


def write_output(path: Path, data: bytes) -> None:
    with writing_output(path) as file:
        file.write(data)


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        return cache_directory() / "written" / hashlib.file_digest(file, "sha256").hexdigest()

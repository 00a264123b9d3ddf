"""Files that are written for a user, who may then work in them.

Only a file that still has the digest that it was written with is replaced. The digest is noted in
the user's state folder and, as a container keeps none, also on the file where Linux allows it.
"""

import hashlib
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from leafset.errors import OptionError

_ATTRIBUTE = "user.leafset.sha256"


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
    if holds_data(path) and not _is_as_written(path):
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
        # Without a note, the file is only safer.
        with suppress(OSError):
            if holds_data(path):
                _note_as_written(path)


def write_output(path: Path, data: bytes) -> None:
    with writing_output(path) as file:
        file.write(data)


def _note_as_written(path: Path) -> None:
    digest = _digest(path)
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _ATTRIBUTE, digest.encode())
    _receipt(digest).parent.mkdir(parents=True, exist_ok=True)
    _receipt(digest).touch()


def _is_as_written(path: Path) -> bool:
    digest = _digest(path)
    if sys.platform == "linux":
        with suppress(OSError):
            if os.getxattr(path, _ATTRIBUTE) == digest.encode():
                return True
    return _receipt(digest).exists()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(digest: str) -> Path:
    return platformdirs.user_state_path("leafset") / "written" / digest

"""Folders in TMPDIR for large files that need a name. What a crash leaves is removed later."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from leafset_platform.ids import new_id

_PREFIX = "leafset-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A file that is open at the end stays readable. Windows keeps it until a later sweep."""
    folder = Path(tempfile.gettempdir(), _PREFIX + new_id())
    try:
        with _owning(folder):
            folder.mkdir(mode=0o700)
            yield folder
    finally:
        remove_abandoned_folders()


def remove_abandoned_folders() -> None:
    with suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/"):
            # It may be in use, or another user's.
            with suppress(OSError), _owning(folder):
                pass


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Removes it at the end. The system frees the lock of a process that is killed."""
    path = folder.with_suffix(".lock")
    lock = FileLock(path, blocking=False, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            path.unlink()

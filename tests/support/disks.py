"""A real, small file system that a test can fill."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

_BLOCK = bytes(65_536)


@dataclass(frozen=True)
class Disk:
    path: Path

    @property
    def free(self) -> int:
        return shutil.disk_usage(self.path).free

    def fill(self, leave: int = 0) -> None:
        """Takes all but `leave` bytes, as another program might."""
        with (self.path / "filler").open("ab", buffering=0) as filler, suppress(OSError):
            while (excess := self.free - leave) > 0:
                filler.write(_BLOCK[:excess])

    def empty(self) -> None:
        """Gives back what `fill` took."""
        (self.path / "filler").unlink()


@contextmanager
def small_disk(megabytes: int) -> Iterator[Disk]:
    """Skips the test where a tmpfs cannot be mounted, which takes root on Linux."""
    with tempfile.TemporaryDirectory(prefix="leafset-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes * 1_000_000}", "tmpfs", folder]
        if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("a full disk is tested on a tmpfs, which only root can mount, on Linux")
        try:
            yield Disk(Path(folder))
        finally:
            # Lazily, since a server or a pooled connection may still have a file open.
            subprocess.run(["umount", "--lazy", folder], check=True)

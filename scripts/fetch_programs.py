"""Installs programs from conda-forge into a folder, with no root and no conda.

Usage: fetch_programs.py FOLDER PACKAGE...
"""

import asyncio
import os
import stat
import sys
import tempfile
from pathlib import Path

import rattler


async def fetch(folder: Path, packages: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, reachable(folder), execute_link_scripts=False)


def reachable(folder: Path) -> Path:
    """Root runs PostgreSQL as `nobody`. Where that user may not look, `folder` becomes a link."""
    parents = filter(Path.exists, folder.resolve().parents)
    if os.geteuid() == 0 and not all(parent.stat().st_mode & stat.S_IXOTH for parent in parents):
        elsewhere = Path(tempfile.mkdtemp(prefix="leafset-programs-", dir="/var/tmp"))
        elsewhere.chmod(0o755)
        folder.symlink_to(elsewhere)
    return folder.resolve()


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), sys.argv[2:]))
    # Rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)

"""Files in a folder on disk."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO

from leafset.errors import DatasetError, ImageError
from leafset.files.entries import composed, folded, is_litter
from leafset.files.limits import DEFAULT_LIMITS, Limits


class Folder:
    def __init__(self, root: Path, limits: Limits = DEFAULT_LIMITS) -> None:
        self.root = root
        self.name = composed(str(root if root.name else root.resolve()))
        self.limits = limits
        self._absolute_root = root.resolve().as_posix()
        self._listings: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def entries(self) -> list[str]:
        def refuse(error: OSError) -> None:
            raise DatasetError("unreadable_folder", f"{error.filename}: {error.strerror}")

        entries: list[str] = []
        visited = {self.root.resolve()}
        for parent, folders, files in os.walk(self.root, onerror=refuse, followlinks=True):
            inside = Path(parent).relative_to(self.root)
            entries += [(inside / file).as_posix() for file in files if not is_litter(file)]
            # Links to folders are followed once each, so that a loop of links ends.
            targets = {
                Path(parent, folder).resolve(): folder
                for folder in sorted(folders, reverse=True)
                if not is_litter(folder)
            }
            folders[:] = [folder for target, folder in targets.items() if target not in visited]
            visited.update(targets)
        return sorted(entries, key=composed)

    def locate(self, path: str) -> str | None:
        """Letter case and the form of accents may differ, as they may where the path was typed."""
        # On Windows, the anchor is a drive or a network share.
        anchor = PurePath(path).anchor.replace("\\", "/")
        found = anchor or self._absolute_root
        for part in path[len(anchor) :].split("/"):
            spellings = self._listing(found).get(folded(part), [])
            found = posixpath.join(found, spellings[0] if len(spellings) == 1 else part)
        if not os.path.isfile(found):  # noqa: PTH113 (Path.is_file raises on overlong names)
            return None
        inside = posixpath.normpath(found).removeprefix(f"{self._absolute_root}/")
        return found if PurePath(inside).anchor else inside

    def shown(self, entry: str) -> str:
        return composed(str(self.root / entry))

    def size(self, entry: str) -> int:
        try:
            return (self.root / entry).stat().st_size
        except OSError:
            return 0

    @contextmanager
    def open(self, entry: str) -> Iterator[IO[bytes]]:
        path = self.root / entry
        try:
            if not path.is_file():
                raise ImageError("missing_file", "there is no such file")
            with path.open("rb") as file:
                yield file
        except OSError as error:
            raise ImageError("unreadable_file", f"cannot be read: {error.strerror}") from error

    def read(self, entry: str) -> bytes:
        with self.open(entry) as file:
            return file.read()

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for child in Path(folder).iterdir():
                    listing.setdefault(folded(child.name), []).append(child.name)
        return self._listings[folder]

"""Files that a command will write, checked before its long work begins."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from leafset.errors import OptionError


def check_destinations(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if reason := _obstacle(path, taken):
            raise OptionError("unwritable_output", f"cannot write {path}: {reason}")
        taken.add(path.resolve())


def _obstacle(path: Path, taken: set[Path]) -> str | None:
    if path.resolve() in taken:
        return "this command also reads or writes that file"
    try:
        if path.is_dir():
            return "it is a folder; give a file name"
        if path.exists() and not os.access(path, os.W_OK):
            return "it is read-only"
        if path.is_file():
            # On Windows this fails while Excel has the file open.
            path.open("ab").close()
        if path.is_file() or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Not tempfile, which on Windows tries an unwritable folder again and again.
            probe = path.with_name(f".{uuid.uuid4().hex}")
            probe.touch()
            probe.unlink()
    except OSError as error:
        return error.strerror
    return None

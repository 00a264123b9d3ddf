"""How large an input may be."""

from dataclasses import dataclass, field

from leafset.errors import DatasetError

MB = 10**6
GB = 10**9


@dataclass(frozen=True)
class Limits:
    max_entries: int = 100_000
    max_archive_bytes: int = 20 * GB
    max_unpacked_bytes: int = 40 * GB
    max_image_bytes: int = 200 * MB
    max_manifest_bytes: int = 100 * MB
    advice: str = field(default="split it", kw_only=True)
    """What to do with a table that is over them."""


DEFAULT_LIMITS = Limits()
# Training data come in one piece, and may be thinned only once they are read.
LABELLED_LIMITS = Limits(max_entries=500_000)
# The world's plants have two million names, and a part of a list would replace the part before it.
LIST_LIMITS = Limits(
    max_entries=3_000_000, max_manifest_bytes=4 * GB, advice="keep only the plants that you need"
)


def check_manifest_size(name: str, size: int, limits: Limits) -> None:
    if size > limits.max_manifest_bytes:
        excess = over_limit(size, limits.max_manifest_bytes)
        raise DatasetError("manifest_too_large", f"{name} is {excess}; {limits.advice}")


def too_many_rows(name: str, limits: Limits) -> DatasetError:
    message = f"{name} has over {limits.max_entries:,} rows, the limit; {limits.advice}"
    return DatasetError("too_many_entries", message)


def over_limit(size: int, limit: int) -> str:
    return f"{_in_units(size)}, over the limit of {_in_units(limit)}"


def _in_units(size: int) -> str:
    for unit, scale in (("GB", GB), ("MB", MB), ("kB", 1000)):
        if size >= scale:
            return f"{size / scale:.4g} {unit}"
    return f"{size} bytes"

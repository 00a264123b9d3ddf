"""Named points on a leaf's way, at which a fault drill can hold the work before it strikes."""

from collections.abc import Callable

observers: list[Callable[[str, str], None]] = []
"""Each is called with the point and the leaf's file name. The product itself adds none."""


def waypoint(point: str, filename: str) -> None:
    for observer in observers:
        observer(point, filename)

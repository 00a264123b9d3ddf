"""How long jobs say where they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""

_Item = TypeVar("_Item")


def quietly(stage: str, done: int, total: int) -> None:
    """The progress of a caller who asked for none."""


def tracked(items: Iterable[_Item], stage: str, total: int, progress: Progress) -> Iterator[_Item]:
    progress(stage, 0, total)
    for done, item in enumerate(items, start=1):
        progress(stage, done, total)
        yield item

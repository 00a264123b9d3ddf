"""Counts, lists and levels as messages word them."""

from collections.abc import Sequence


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(names: Sequence[str], most: int = 5, *, total: int | None = None) -> str:
    """With a `total`, the names are only the first of so many."""
    rest = (total or len(names)) - most
    more = f" and {rest:,} more" if rest > 0 else ""
    return ", ".join(names[:most]) + more


def percent(level: float) -> str:
    """A confidence level, with no more digits than it has: 95%, 99.9%."""
    return f"{level * 100:.4g}%"

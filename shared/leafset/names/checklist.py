"""The species that occur somewhere."""

from dataclasses import dataclass, field

from leafset.names.species import Species

MOST_NAMES = 10_000
"""Of a model. Its tree takes memory by the square of its species."""


@dataclass(frozen=True)
class Checklist:
    """`names` are as the user wrote them. `name` is what results call the list."""

    name: str
    names: tuple[str, ...]
    details: tuple[Species, ...] = field(default=(), compare=False)
    """What its other columns say of a name: its family and its common name."""


def too_many_names(count: int) -> str:
    return (
        f"a model takes up to {MOST_NAMES:,} names, and this list has {count:,}; "
        "a shorter, local list also gives better answers"
    )

"""The species that occur somewhere."""

from dataclasses import dataclass, field

from leafset.names.species import Species


@dataclass(frozen=True)
class Checklist:
    """`names` are as the user wrote them. `name` is what results call the list."""

    name: str
    names: tuple[str, ...]
    details: tuple[Species, ...] = field(default=(), compare=False)
    """What its other columns say of a name: its family and its common name."""

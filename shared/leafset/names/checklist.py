"""The species that occur somewhere."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Checklist:
    """`names` are as the user wrote them. `name` is what results call the list."""

    name: str
    names: tuple[str, ...]

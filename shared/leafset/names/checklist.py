"""The species that occur somewhere."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from leafset.names.species import Species

LEFT_OUT = "names_left_out"
"""The code of a warning that gives a `LeftOut`'s message."""
MOST_NAMES = 10_000
"""Of a model. Its tree takes memory by the square of its species."""


@dataclass(frozen=True)
class LeftOut:
    """Names of a checklist or a taxonomy that were not taken, for one reason."""

    code: str
    count: int
    message: str


@dataclass(frozen=True)
class Checklist:
    """`names` are as the user wrote them. `name` is what results call the list."""

    name: str
    names: tuple[str, ...]
    details: tuple[Species, ...] = field(default=(), compare=False)
    """What its other columns say of a name, if the list is short enough to make a model of."""
    synonyms: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Those of `names` that it gives as synonyms, each with its accepted name."""
    left_out: tuple[LeftOut, ...] = field(default=(), compare=False)

    @property
    def accepted_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.synonyms)

    def missing(self, known: Collection[str]) -> tuple[str, ...]:
        """The accepted names that are not in `known`, and have no synonym there."""
        found = {self.synonyms.get(name, name) for name in known}
        return tuple(name for name in self.accepted_names if name not in found)


def too_many_names(count: int) -> str:
    return (
        f"a model takes up to {MOST_NAMES:,} names, and this list has {count:,}; "
        "a shorter, local list also gives better answers"
    )

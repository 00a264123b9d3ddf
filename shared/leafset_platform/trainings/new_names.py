"""Names that would become new species. Anyone can type one, so each must be confirmed."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.names.parsing import parse_name
from leafset.names.resolver import Resolver
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Specimen
from leafset_platform.trainings.records import Order

UNCONFIRMED = "unconfirmed_names"

_MOST_NAMED = 20


@dataclass(frozen=True)
class NewName:
    name: str
    plants: int
    resembles: str | None
    """A known name that it may be a slip for."""


def is_new(name: str, resolver: Resolver) -> bool:
    meaning = resolver.resolve(name)
    return not (meaning.species or meaning.in_taxonomy)


def only_confirmed(
    specimens: Sequence[Specimen], resolver: Resolver, order: Order, notices: list[Notice]
) -> list[Specimen]:
    if order.confirmed_names == "all":
        return list(specimens)
    confirmed = {parse_name(name).key for name in order.confirmed_names or ()}
    names = {specimen.species for specimen in specimens}
    held = {x for x in names if is_new(x, resolver) and parse_name(x).key not in confirmed}
    if held:
        message = (
            f"left out {counted(len(held), 'new name')} that nobody has confirmed: "
            f"{listed(sorted(held), _MOST_NAMED)}. Confirm those that are species, or add them "
            "to your taxonomy"
        )
        notices.append(Notice(UNCONFIRMED, message))
    return [specimen for specimen in specimens if specimen.species not in held]

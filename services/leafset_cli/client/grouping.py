"""The groups of a collection that was sent in parts, each of which the service grouped alone."""

from collections.abc import Callable, Iterator, Mapping

from leafset.likeness.sorting import Names, sort_plants
from leafset.names.resolver import Resolver
from leafset.results.outcome import PlantOutcome
from leafset_platform.plants.likenesses import as_matrix


def grouped_as_one(
    read: Callable[[], Iterator[PlantOutcome]], vectors: Mapping[str, bytes], resolver: Resolver
) -> Iterator[PlantOutcome]:
    """`vectors` are by the plants' ids. The outcomes are read twice, so none stays in memory."""
    names = {x.id: Names.of(x) for x in read() if x.result and x.id and x.id in vectors}
    if not names:
        yield from read()
        return
    sorting = sort_plants(as_matrix(map(vectors.__getitem__, names)), [*names.values()], resolver)
    placings = dict(zip(names, sorting.placings, strict=True))
    for plant in read():
        placing = placings.get(plant.id or "")
        yield (
            placing.applied(plant, sorting.groups[placing.group - 1].suggestion)
            if placing
            else plant
        )

"""Which records may be of one plant. Those stay in one fold, and count once.

A platform gives each observation an id, and one tree is observed again and again. Held out one
at a time, such records would test a model on a plant that it has learned.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import compress
from statistics import median
from typing import Protocol, TypeVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from leafset.arrays import Floats, Ints, unit_length
from leafset.model.places import on_the_globe
from leafset.model.provenance import observer_name
from leafset.observations.observation import Observation
from leafset.training.leaves import TrainingLeaves

_SAME_PLACE_KM = 0.1
_IMAGES_OF_AN_OBSERVATION = 4
# A blurred place lies anywhere in a cell with a diagonal of about this.
_MOST_UNCERTAINTY_KM = 32
# The cosine distance up to which an image passes for a resized, cropped or recompressed copy...
_COPY_DISTANCE = 0.03
# ...unless all images are much alike, as silhouettes are. It is then this share of the usual one.
_COPY_SHARE = 0.12
_COMPARED_AT_ONCE = 500

Link = tuple[int, int]
_Key = TypeVar("_Key", bound=Hashable)


class Record(Protocol):
    """What is known of an image before it is read."""

    @property
    def species(self) -> str: ...
    @property
    def plant(self) -> str | None: ...
    @property
    def observation(self) -> Observation: ...


def group_unread(records: Sequence[Record], *, trust_ids: bool = False) -> Ints:
    """As `group_records`, except that near-identical images go unnoticed."""
    return joined(len(records), record_links(records, trust_ids=trust_ids))


def group_records(leaves: TrainingLeaves, *, trust_ids: bool = False) -> Ints:
    """Each image's group, numbered from 0 in the order of their first images."""
    images = list(leaves)
    vectors = np.stack([image.features.vector for image in images])
    links = [*record_links(images, trust_ids=trust_ids), *copy_links(vectors, leaves.labels)]
    return joined(len(images), links)


def record_links(images: Sequence[Record], *, trust_ids: bool) -> Iterator[Link]:
    """Images of one species with one id, or by one observer at one place."""
    yield from equal_links(image.plant and (image.species, image.plant) for image in images)
    # With no observer to go by, ids are taken at their word if they hold as much as plants' do.
    anonymous = Counter(
        (x.species, x.plant) for x in images if x.plant and not x.observation.observer
    )
    of_plants = bool(anonymous) and median(anonymous.values()) > _IMAGES_OF_AN_OBSERVATION

    def is_trusted(image: Record) -> bool:
        return bool(image.plant) and (trust_ids or (of_plants and not image.observation.observer))

    observers = (
        None if is_trusted(x) else (x.species, observer_name(x.observation.observer))
        for x in images
    )
    sites = _sites(images)
    mostly_placed = 2 * sum(bool(site.place) for site in sites) > len(images)
    for (_, observer), members in _positions(observers).items():
        places = [sites[at] for at in members]
        yield from ((members[a], members[b]) for a, b in _place_links(places))
        if observer and mostly_placed:
            # A platform withholds the places that an observer keeps private, such as a garden.
            hidden = [at for at in members if not sites[at].place]
            yield from ((hidden[0], at) for at in hidden[1:])


def copy_links(vectors: Floats, labels: Iterable[Hashable]) -> Iterator[Link]:
    """Near-identical images of one species."""
    directions = unit_length(vectors[:, ~np.isnan(vectors).any(axis=0)])
    species = [np.array(own) for own in _positions(labels).values() if len(own) > 1]
    if not species:
        return
    usual = np.median([_usual_distance(directions[own]) for own in species])
    # Without the last term, rounding could part two equal images.
    limit = min(_COPY_DISTANCE, _COPY_SHARE * float(usual)) + 1e-5
    for own in species:
        among = directions[own]
        for start in range(0, len(own), _COMPARED_AT_ONCE):
            close = 1 - among[start : start + _COMPARED_AT_ONCE] @ among.T <= limit
            # Linking each to its first copy keeps the links few, however many copies there are.
            yield from zip(own[start:].tolist(), own[close.argmax(axis=1)].tolist(), strict=False)


def equal_links(keys: Iterable[Hashable | None]) -> Iterator[Link]:
    """Positions with equal keys. An empty key equals nothing."""
    for members in _positions(key or None for key in keys).values():
        yield from ((members[0], at) for at in members[1:])


def joined(count: int, links: Iterable[Link]) -> Ints:
    first, second = np.array(list(links), np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(first), np.bool_), (first, second)), shape=(count, count))
    groups: Ints = connected_components(graph, directed=False)[1].astype(np.intp)
    return groups


def _sites(images: Sequence[Record]) -> list[Observation]:
    """Where each plant grows. Leaves are often picked, and then photographed at one desk.

    So a photo's own place counts only without a plant id, and not where most photos were taken.
    """
    sites = [x.observation.as_given if x.plant else x.observation for x in images]
    if own := [at for at, site in enumerate(sites) if "place" in site.from_photo]:
        points = on_the_globe(*np.array([sites[at].place for at in own]).T)
        is_near = np.linalg.norm(points - np.median(points, axis=0), axis=1) <= _SAME_PLACE_KM
        if 2 * is_near.sum() > len(own):
            for at in compress(own, is_near):
                sites[at] = sites[at].as_given
    return sites


def _place_links(observations: Sequence[Observation]) -> Iterator[Link]:
    spots = _positions(each.place and (*each.place, each.uncertainty or 0) for each in observations)
    for members in spots.values():
        yield from ((members[0], at) for at in members[1:])
    if len(spots) < 2:
        return
    latitudes, longitudes, metres = np.array(list(spots)).T
    points = on_the_globe(latitudes, longitudes)
    reaches = _SAME_PLACE_KM + np.minimum(metres / 1000, _MOST_UNCERTAINTY_KM)
    tree, firsts = KDTree(points), [members[0] for members in spots.values()]
    for first, point, reach in zip(firsts, points, reaches, strict=True):
        yield from ((first, firsts[other]) for other in tree.query_ball_point(point, reach))


def _usual_distance(directions: Floats) -> float:
    some = directions[:: 1 + len(directions) // _COMPARED_AT_ONCE]
    return float(np.median(1 - (some @ some.T)[np.triu_indices(len(some), 1)]))


def _positions(keys: Iterable[_Key | None]) -> dict[_Key, list[int]]:
    positions: dict[_Key, list[int]] = {}
    for at, key in enumerate(keys):
        if key is not None:
            positions.setdefault(key, []).append(at)
    return positions

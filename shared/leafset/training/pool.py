"""All the leaves of one fit: those given, and those that a base model carries."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.errors import ModelError
from leafset.features.leaf import LeafFeatures
from leafset.model.carried import LEAF_NOTE, UNTAGGED, LeafNotes, image_key
from leafset.model.model import Model
from leafset.model.places import NO_CELL, cell_of
from leafset.model.provenance import observer_key, plant_key
from leafset.observations.observation import ORGANS
from leafset.training.grouping import (
    Link,
    copy_links,
    equal_links,
    group_unread,
    joined,
)
from leafset.training.leaves import TrainingImage, TrainingLeaves


@dataclass(frozen=True, eq=False)
class Base:
    """A model to add to."""

    model: Model
    names: Mapping[str, str] = field(default_factory=dict)
    """Those of its species that get another name."""
    forget: Sequence[LeafFeatures] = ()
    """Images that it learned, and that are to count no longer."""

    def name_of(self, species: str) -> str:
        return self.names.get(species, species)

    @property
    def listed(self) -> set[str]:
        """Those of its species that need no photo, under their new names."""
        flags = self.model.names.listed if self.model.names else ()
        return {self.name_of(each.name) for each in compress(self.model.species, flags)}

    @property
    def forgotten_keys(self) -> Ints:
        leaves = [leaf for image in self.forget for leaf in image.leaves]
        return np.array(list(map(image_key, leaves)), np.uint64)


@dataclass(frozen=True, eq=False)
class Pool:
    """The given leaves come first, with a page's leaves in place of the page."""

    names: list[str]
    vectors: Floats
    """With those of a cascade's second encoder last."""
    notes: LeafNotes
    images: Ints
    """For each given leaf, the position of its image."""


def pool_leaves(
    leaves: TrainingLeaves, base: Base | None, *, trust_ids: bool, listed: Collection[str] = ()
) -> Pool:
    """The `listed` species are among its names even if they have no leaf."""
    if base and (cause := base.model.why_not_extendable):
        raise ModelError("base_not_extendable", cause)
    images, base = list(leaves), base if base and base.model.sample else None
    if not (images or (base and base.model.sample and len(base.model.sample.notes))):
        return Pool(sorted(listed), np.empty((0, 0)), np.empty(0, LEAF_NOTE), np.empty(0, np.intp))
    given = [(at, leaf) for at, image in enumerate(images) for leaf in image.leaves]
    positions = np.array([at for at, _ in given], np.intp)
    vectors = [_all_features(leaf) for _, leaf in given]
    labels = [images[at].species for at in positions]
    notes = np.array([_note(images[at], leaf) for at, leaf in given], LEAF_NOTE)
    notes["plant"] = group_unread(images, trust_ids=trust_ids)[positions]
    links = list(equal_links(notes["plant"] + 1))
    if base:
        carried, carried_vectors, carried_labels = _carried(base)
        notes, labels = np.concatenate([notes, carried]), labels + carried_labels
        vectors += list(carried_vectors)
        links += _links_to_base(notes, labels, len(given), trust_ids)
    stacked = np.stack(vectors, dtype=np.float32)
    notes["plant"] = joined(len(notes), [*links, *copy_links(stacked, labels)])

    kept = np.ones(len(notes), np.bool_)
    if base:
        # An image that is given again takes the place of the base's, which may have had an error.
        dropped = np.concatenate([notes["image_key"][: len(given)], base.forgotten_keys])
        kept[len(given) :] = ~np.isin(notes["image_key"][len(given) :], dropped)
    labels = [label for label, stays in zip(labels, kept, strict=True) if stays]
    names, notes = sorted({*labels, *listed}), notes[kept]
    indices = {name: index for index, name in enumerate(names)}
    notes["label"] = [indices[label] for label in labels]
    notes["plant"] = np.unique(notes["plant"], return_inverse=True)[1]
    return Pool(names, stacked if kept.all() else stacked[kept], notes, positions)


def _all_features(leaf: LeafFeatures) -> Floats:
    return np.hstack([leaf.vector, leaf.second_vector]) if len(leaf.second_vector) else leaf.vector


def _note(image: TrainingImage, leaf: LeafFeatures) -> tuple[int, ...]:
    observation = image.observation
    values = {
        "label": 0,
        "plant": 0,
        "framing": leaf.framing,
        "marked": leaf.marked_in_clutter,
        "crowded": leaf.crowded,
        "organ": ORGANS.index(image.organ) if image.organ else UNTAGGED,
        "traced": bool(image.plant or observation.as_given.place),
        "cell": cell_of(observation),
        "month": observation.month or 0,
        "image_key": image_key(leaf),
        "plant_key": plant_key(image.plant),
        "observer_key": observer_key(observation.observer),
    }
    return tuple(values[name] for name in LEAF_NOTE.names or ())


def _carried(base: Base) -> tuple[LeafNotes, Floats, list[str]]:
    model = base.model
    assert model.sample
    try:
        vectors = model.sample.vectors()
    except (ValueError, zlib.error) as error:
        raise ModelError("damaged_model", "the base model's features are damaged") from error
    names = [base.name_of(species.name) for species in model.species]
    return model.sample.notes, vectors, [names[label] for label in model.sample.notes["label"]]


def _links_to_base(
    notes: LeafNotes, labels: Sequence[str], given: int, trust_ids: bool
) -> Iterator[Link]:
    """The base's own plants, and the new leaves that may be of one of them."""
    yield from ((given + a, given + b) for a, b in equal_links(notes["plant"][given:] + 1))
    # The base knows places only by their cells, or for a rare species not at all.
    observed = [(key, cell) for key, cell in notes[["observer_key", "cell"]].tolist()]
    known: dict[tuple[object, ...], list[int]] = {}

    def keys(at: int, cells: Sequence[int]) -> Iterator[tuple[object, ...]]:
        yield labels[at], "image", int(notes["image_key"][at])
        if plant := int(notes["plant_key"][at]):
            yield labels[at], "plant", plant
        if observed[at][0] and not trust_ids:
            yield from ((labels[at], observed[at][0], cell) for cell in cells)

    # Leaves that are given again bring their exact places, which are used in place of the cells.
    again = np.isin(notes["image_key"], notes["image_key"][:given])
    for at in range(given, len(notes)):
        for key in keys(at, () if again[at] else [observed[at][1]]):
            known.setdefault(key, []).append(at)
    for at in range(given):
        cell = observed[at][1]
        for key in keys(at, () if cell == NO_CELL else [cell, NO_CELL]):
            yield from ((at, other) for other in known.get(key, ()))
            # They are all one plant now, so one of them can stand for the rest.
            del known.get(key, [])[1:]

"""Names as evidence: how well a photo fits each species' name, beside whatever photos it has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from leafset.arrays import Flags, Floats, Ints, unit_length
from leafset.scoring.classifier import FAMILIARITY_MEASURES, Classifier, Reading
from leafset.scoring.hierarchy import Hierarchy

SUPPORTS = 3
"""Species with no plant, with one, and with more. The level is to hold for each kind."""
NAME_CUES = frozenset(("name", "name_bias", "no_photos", "photo_likeness", "name_fit", "support"))
ENGINE_CUES = ("network", "own_score", "likeness", "contrast")


@dataclass(frozen=True, eq=False)
class Names:
    """Texts at unit length in the space of the images, in half precision."""

    species: Floats
    """(S, D)."""
    listed: Flags
    """Whether each is on the user's list, and so stays a species even without a photo."""
    wider_flora: Floats
    """Well-known genera. A plant that fits them better than the list is likely to be off it."""
    non_plants: Floats
    scale: PositiveFloat
    """From a cosine to a logit."""

    def logits(self, photos: Floats) -> list[Floats]:
        """Of n photos at unit length: for the species, the wider flora and the non-plants."""
        ends = np.cumsum([len(self.species), len(self.wider_flora)])
        return np.split(photos @ self._scaled.T, ends, axis=1)

    @cached_property
    def _scaled(self) -> Floats:
        texts = np.vstack([self.species, self.wider_flora, self.non_plants], dtype=np.float32)
        return texts * np.float32(self.scale)


@dataclass(frozen=True, eq=False)
class Photographed:
    """The P species that have photos. There may be none."""

    species: Ints
    plants: Ints
    centre: Floats
    """The usual photo, (D,)."""
    directions: Floats
    """From there to each species' mean, (P, D)."""
    name_fits: Floats
    """The mean log probability that each one's photos give its own name."""
    engine: Classifier | None = None
    """Over these species alone, once they have enough plants to weigh its cues."""


@dataclass(frozen=True, eq=False)
class NamedClassifier:
    """Takes the place of a `Classifier`. A species' photos count as far as it has any."""

    names: Names
    photographed: Photographed
    hierarchy: Hierarchy
    lacking: Annotated[tuple[int, ...], Field(exclude=True)] = ()

    def without(self, species: Ints) -> tuple["NamedClassifier", Ints]:
        """As if it lacked them, so that their plants stand for unknown ones; and those it keeps."""
        kept = np.delete(np.arange(len(self.names.species)), species)
        return replace(self, lacking=tuple(species.tolist())), kept

    @cached_property
    def supports(self) -> Ints:
        """Each species' kind, below `SUPPORTS`."""
        return np.minimum(self._spread(self.photographed.plants), SUPPORTS - 1).astype(np.intp)

    def read(self, vectors: Floats, framings: Ints) -> Reading:
        photos, own = unit_length(vectors).astype(np.float32), self.photographed
        by_name, wider, non_plants = self.names.logits(photos)
        by_photos = {
            "photo_likeness": unit_length(photos - own.centre) @ own.directions.T,
            "name_fit": own.name_fits,
            "support": np.ones(len(own.species)),
        }
        fit: dict[str, Floats] = {}
        if own.engine:
            reading = own.engine.read(vectors, framings)
            fit |= reading.fit
            for name in ENGINE_CUES:
                by_photos[name] = reading.cues[name] - reading.cues[name].mean(1, keepdims=True)
        # The mean of n plants is this far to be trusted, if plants vary as much as species do.
        trust = own.plants / (own.plants + 1)
        everywhere = {
            "name": by_name,
            "name_bias": self.names.logits(own.centre[None])[0],
            "no_photos": 1 - self._spread(np.ones(len(trust))),
            **{name: self._spread(trust * values) for name, values in by_photos.items()},
        }
        cues = {
            name: np.broadcast_to(self._kept(values), (len(photos), self._count))
            for name, values in everywhere.items()
        }
        best = cues["name"].max(axis=1)
        fit |= {
            "name": best - cues["name"].mean(axis=1),
            "wider_flora": _advantage(wider, cues["name"]),
            "photo_likeness": cues["photo_likeness"].max(axis=1),
        }
        # Photos say what is usual for their own species alone, so only a non-plant is unfamiliar.
        familiarity = np.zeros((len(photos), len(FAMILIARITY_MEASURES)), np.float32)
        familiarity[:, 0] = np.maximum(best, wider.max(axis=1)) - non_plants.max(axis=1)
        return Reading(cues, familiarity, fit, photos)

    def log_distance_to_nearest(self, embedded: Floats) -> Floats:
        by_name, wider, _ = self.names.logits(unit_length(embedded))
        return _advantage(wider, self._kept(by_name))

    @property
    def _count(self) -> int:
        return len(self.names.species) - len(self.lacking)

    def _kept(self, values: Floats) -> Floats:
        return np.delete(values, self.lacking, axis=-1) if self.lacking else values

    def _spread(self, values: Floats | Ints) -> Floats:
        """From (..., P) to (..., S), with 0 for a species that has no photo."""
        spread = np.zeros((*values.shape[:-1], len(self.names.species)), np.float32)
        spread[..., self.photographed.species] = values
        return spread


AnyClassifier = Classifier | NamedClassifier


def _advantage(rivals: Floats, own: Floats) -> Floats:
    """The log odds of some texts against others, from their logits."""
    odds: Floats = np.logaddexp.reduce(rivals, axis=1) - np.logaddexp.reduce(own, axis=1)
    return odds

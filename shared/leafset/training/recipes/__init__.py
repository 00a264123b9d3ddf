"""How each recipe fits the engine: a function from a `Job` to what is `Fitted`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from leafset.calibration.queries import HeldOutPlant
from leafset.calibration.table import Calibration
from leafset.model.carried import LeafNotes
from leafset.model.places import Places
from leafset.scoring.classifier import Classifier
from leafset.scoring.organs import Organs
from leafset.scoring.scorer import Scorer
from leafset.training.sample import Sample

_Fit = TypeVar("_Fit")
Counted = Callable[[Iterable[Classifier]], Iterator[Classifier]]


@dataclass(frozen=True, eq=False)
class Job:
    sample: Sample
    notes: LeafNotes
    by_plant: bool
    """False if images stand in for plants."""
    organs: Organs
    """With no weights yet."""
    settings: int | None
    """Which of the recipe's candidates to take. None: cross-validation chooses."""
    rng: np.random.Generator
    progress: Callable[[int, int], None] | None

    def counter(self, total: int) -> Callable[[Iterable[_Fit]], Iterator[_Fit]]:
        """Reports progress as classifiers pass through it, from any thread."""
        steps, lock = iter(range(1, total + 1)), threading.Lock()

        def counted(classifiers: Iterable[_Fit]) -> Iterator[_Fit]:
            for classifier in classifiers:
                if self.progress:
                    with lock:
                        self.progress(next(steps), total)
                yield classifier

        return counted


@dataclass(frozen=True, eq=False)
class Fitted:
    scorer: Scorer
    calibration: Calibration
    held_out: Sequence[HeldOutPlant] = ()
    """Of the species that their scorers knew."""
    places: Places | None = None
    settings: int | None = None

"""The cues: named opinions on how well a leaf fits each species, and their weighted sum.

To add one, name it in `CUES` and give its values in `Classifier.read`. Training then fits its
weight. A stored blend names the cues that it has, so it is not affected.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats, Ints, log_normalise

Cues = Mapping[str, Floats]
"""Each cue's values for n leaves, (n, S)."""


@dataclass(frozen=True)
class Cue:
    """How its weight is fitted."""

    fitted: bool = True
    unfitted_weight: float = 0
    may_be_negative: bool = False
    about_scene: bool = False


CUES = {
    # The paper's log p(x | c), which the `paper` recipe takes alone.
    "likelihood": Cue(fitted=False),
    "network": Cue(),
    # Without held-out leaves only the SVM's margin has a known scale.
    "own_score": Cue(unfitted_weight=3),
    # Beside the contrast, what is left of it is mostly what a species shares with others.
    "likeness": Cue(may_be_negative=True),
    "unseen": Cue(about_scene=True),
    "network_if_unseen": Cue(about_scene=True),
    "contrast": Cue(),
    # In a cascade, the first classifier's answer, on which the second can fall back.
    "first_look": Cue(),
    # Of a model with names. Their unfitted weights serve until it has plants to spare.
    "name": Cue(unfitted_weight=0.8),
    "name_bias": Cue(may_be_negative=True),
    "no_photos": Cue(may_be_negative=True),
    "photo_likeness": Cue(unfitted_weight=6),
    "name_fit": Cue(unfitted_weight=-0.25, may_be_negative=True),
    "support": Cue(unfitted_weight=-0.6, may_be_negative=True),
}


@dataclass(frozen=True, eq=False)
class Blend:
    weights: Mapping[str, Floats]
    """Of each cue that has a say, for each framing."""

    def log_probabilities(self, cues: Cues, framings: Ints) -> Floats:
        """(n, S)."""
        values = np.stack([cues[name] for name in self.weights], axis=-1, dtype=np.float32)
        weights = np.stack(list(self.weights.values()), axis=-1, dtype=np.float32)[framings]
        return log_normalise((values @ weights[:, :, None])[..., 0])

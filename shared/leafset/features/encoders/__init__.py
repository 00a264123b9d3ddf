"""Pretrained networks that turn image patches into tokens."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Flags, Floats


class Encoder(Protocol):
    @property
    def patch_side(self) -> int: ...

    def encode(self, image: NDArray[np.uint8], kept: Flags) -> Floats:
        """The class token, then a token per kept patch: (1+n, width). Safe between threads.

        `kept` is (rows, columns), and `image` is exactly that many patches high and wide.
        """

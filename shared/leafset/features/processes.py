"""An extractor that runs in child processes, for a recipe whose steps hold Python's lock."""

import signal

from loky import get_reusable_executor

from leafset.features.extractor import shared_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.marks import Marks
from leafset.options import Background

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class ProcessExtractor:
    """Unlike multiprocessing's children, loky's do not run the caller's script again."""

    def __init__(self, spec: ExtractorSpec, processes: int) -> None:
        self._spec = spec
        # loky keeps a pool for each thread that asks, so only this one does.
        self._pool = get_reusable_executor(processes, initializer=_ignore_ctrl_c, env=_ONE_THREAD)

    def extract(
        self, image: RgbImage, background: Background = "auto", marks: Marks | None = None
    ) -> LeafFeatures:
        pending = self._pool.submit(_extract, self._spec, image, background, marks)
        features: LeafFeatures = pending.result()
        return features


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _extract(
    spec: ExtractorSpec, image: RgbImage, background: Background, marks: Marks | None
) -> LeafFeatures:
    return shared_extractor(spec, 1).extract(image, background, marks)

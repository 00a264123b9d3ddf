"""An extractor that runs in child processes, for a recipe whose steps hold Python's lock."""

import signal
from dataclasses import dataclass

from loky import get_reusable_executor

from leafset.features.extractor import shared_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.marks import Marks
from leafset.options import Background

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class ProcessExtractor:
    """Unlike multiprocessing's children, loky's do not run the caller's script again."""

    spec: ExtractorSpec
    processes: int

    def extract(
        self, image: RgbImage, background: Background = "auto", marks: Marks | None = None
    ) -> LeafFeatures:
        pool = get_reusable_executor(self.processes, initializer=_ignore_ctrl_c, env=_ONE_THREAD)
        features: LeafFeatures = pool.submit(_extract, self.spec, image, background, marks).result()
        return features


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _extract(
    spec: ExtractorSpec, image: RgbImage, background: Background, marks: Marks | None
) -> LeafFeatures:
    return shared_extractor(spec, 1).extract(image, background, marks)

"""The one interface over both recipes' features."""

from functools import cache
from typing import Protocol

import cv2

from leafset.features.cascade import CascadeExtractor, CloserLook
from leafset.features.default import PatchExtractor
from leafset.features.encoders.own.finding import find_files
from leafset.features.encoders.own.spec import OwnEncoder, PictureNetwork, Towers
from leafset.features.encoders.spec import ENCODERS
from leafset.features.leaf import LeafFeatures
from leafset.features.pages import Sharper
from leafset.features.spec import FIRST_DEFAULT, ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.observations.marks import Marks
from leafset.options import Background
from leafset.system import available_cores


class Extractor(Protocol):
    def extract(
        self,
        image: RgbImage,
        background: Background = "auto",
        marks: Marks | None = None,
        sharper: Sharper | None = None,
    ) -> LeafFeatures:
        """`sharper` gives a page's small leaves their detail. Raises ImageError. Thread-safe."""


def create_extractor(spec: ExtractorSpec, *, threads: int | None = None) -> Extractor:
    """`threads` is how many cores one image may use; by default, all. Raises EncoderError."""
    # On images this small OpenCV's own threads cost more than they save.
    cv2.setNumThreads(0)
    # Each extractor is imported alone, so that `paper` never loads ONNX Runtime.
    if spec.encoder is None:
        from leafset.features.paper import PaperExtractor

        return PaperExtractor()
    from leafset.features.encoders.runtime import OnnxEncoder

    threads = threads or available_cores()
    if isinstance(own := spec.encoder, OwnEncoder):
        if isinstance(own.network, Towers):
            return _photo_extractor(own, threads)
        if isinstance(own.network, PictureNetwork):
            return _picture_extractor(spec, own, own.network, threads)
        return PatchExtractor(OnnxEncoder.load_own(own, threads), spec)
    encoder = ENCODERS[own]
    if spec == FIRST_DEFAULT:
        from leafset.features.first_version import FirstExtractor, FirstGraph

        return FirstExtractor(OnnxEncoder.load(encoder, threads, FirstGraph, version=1), spec)
    if spec.second_encoder is None:
        return PatchExtractor(OnnxEncoder.load(encoder, threads), spec)
    first = shared_extractor(spec.stages[0], threads)
    assert isinstance(first, PatchExtractor)
    second = OnnxEncoder.load(ENCODERS[spec.second_encoder], threads)
    return CascadeExtractor(first, CloserLook(second, spec.stages[1]), spec)


def _photo_extractor(encoder: OwnEncoder, threads: int) -> Extractor:
    from leafset.features.encoders.towers.images import ImageTower
    from leafset.features.photos import PhotoExtractor

    return PhotoExtractor(ImageTower(encoder, threads))


def _picture_extractor(
    spec: ExtractorSpec, own: OwnEncoder, network: PictureNetwork, threads: int
) -> Extractor:
    from leafset.features.encoders.own.pictures import PictureEncoder
    from leafset.features.pictures import PictureExtractor

    encoder = PictureEncoder(own.files, find_files(own), network.preprocessing, threads)
    return PictureExtractor(encoder, network.output, spec)


@cache
def shared_extractor(spec: ExtractorSpec, threads: int) -> Extractor:
    return create_extractor(spec, threads=threads)

"""Identify plants from leaf images with calibrated confidence sets."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leafset.api import (
        calibrate,
        evaluate,
        identify,
        identify_collection,
        load_model,
        save_model,
        train,
    )
    from leafset.errors import (
        DatasetError,
        EncoderError,
        ImageError,
        LeafsetError,
        ModelError,
        OptionError,
    )
    from leafset.evaluation.metrics import Evaluation, Metrics
    from leafset.model.model import Model
    from leafset.names.species import AcceptedTaxon, CommonTaxon
    from leafset.observations.marks import Marks
    from leafset.results.outcome import PlantOutcome
    from leafset.results.result import Candidate, Notice, OtherSpecies, Result
    from leafset.workflows.calibrating import Recalibration
    from leafset.workflows.curation import IdentifiedCollection
    from leafset.workflows.training import Training

# These libraries would otherwise report on their use. They look when they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "AcceptedTaxon",
    "Candidate",
    "CommonTaxon",
    "DatasetError",
    "EncoderError",
    "Evaluation",
    "IdentifiedCollection",
    "ImageError",
    "LeafsetError",
    "Marks",
    "Metrics",
    "Model",
    "ModelError",
    "Notice",
    "OptionError",
    "OtherSpecies",
    "PlantOutcome",
    "Recalibration",
    "Result",
    "Training",
    "calibrate",
    "evaluate",
    "identify",
    "identify_collection",
    "load_model",
    "save_model",
    "train",
]

# Lightest first. Names load on first use, so that a service can import a part of the library
# without the image libraries and ONNX Runtime.
_HOMES = (
    *("errors", "names.species", "results.result", "results.outcome"),
    *("observations.marks", "model.model"),
    *("api", "evaluation.metrics", "workflows.training", "workflows.calibrating"),
    "workflows.curation",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'leafset' has no attribute {name!r}")
        modules = (import_module(f"leafset.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__

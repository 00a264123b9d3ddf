"""Whether a checkpoint keeps its features in 8 bits. Outliers can ruin them without any error."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from leafset.arrays import Floats, unit_length
from leafset.errors import EncoderError
from leafset.features.default import describe_patches
from leafset.features.encoders.built import discard_graph
from leafset.features.encoders.own.probes import probe_patches
from leafset.features.encoders.own.spec import OwnEncoder
from leafset.features.encoders.runtime import OnnxEncoder
from leafset.features.encoders.spec import Transformer
from leafset.features.spec import SPECS
from leafset.system import available_cores, cache_directory, write_whole

LEAST_COSINE = 0.99
# Features that all point one way keep a high cosine, even when the noise drowns their differences.
_MOST_NOISE = 0.25

_Form = TypeVar("_Form")


def with_safe_arithmetic(exact: OwnEncoder) -> OwnEncoder:
    assert isinstance(exact.network, Transformer)
    fast = replace(exact, network=replace(exact.network, arithmetic="8-bit after the first layer"))
    return after_trial({exact.key: exact, fast.key: fast}, _probed, exact.title)


def after_trial(forms: Mapping[str, _Form], probed: Callable[[_Form], Floats], title: str) -> _Form:
    """Of a network in floats and then in 8 bits, by their graphs' names, the quicker that is right.

    The cache keeps the verdict.
    """
    exact, fast = forms
    verdict = cache_directory() / f"encoder-{exact}.verdict"
    with suppress(OSError, KeyError):
        return forms[verdict.read_text(errors="replace")]
    expected = probed(forms[exact])
    if not np.isfinite(expected).all():
        raise EncoderError("encoder_unusable", f"{title}: its features are not finite")
    chosen, other = (fast, exact) if _is_close(probed(forms[fast]), expected) else (exact, fast)
    discard_graph(other)
    with suppress(OSError):
        write_whole(verdict, chosen.encode())
    return forms[chosen]


def _probed(encoder: OwnEncoder) -> Floats:
    running, spec = OnnxEncoder.load_own(encoder, available_cores()), SPECS["default"]
    probes = probe_patches(spec.leaf_patches, spec.frame_patches, running.patch_side)
    return unit_length(np.array([describe_patches(running, patches) for patches in probes]))


def _is_close(found: Floats, expected: Floats) -> bool:
    noise, spread = (np.linalg.norm(expected - other) for other in (found, expected.mean(axis=0)))
    return bool(
        (found * expected).sum(axis=1).min() >= LEAST_COSINE and noise <= _MOST_NOISE * spread
    )

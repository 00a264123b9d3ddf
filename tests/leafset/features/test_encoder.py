from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from leafset.arrays import unit_length
from leafset.errors import EncoderError
from leafset.features.encoders.runtime import OnnxEncoder
from leafset.features.encoders.spec import DINOV2_BASE, DINOV2_SMALL
from leafset.features.encoders.weights import download_weights, load_weights
from leafset.features.first_version import FirstGraph

# Written by scripts/reference_tokens.py.
REFERENCE = np.load(Path(__file__).with_name("reference.npz"))
LEAN_TOKENS = np.vstack([REFERENCE["tokens"][:1], REFERENCE["earlier_tokens"][1:]])
EVERY_PATCH = np.ones((3, 5), bool)


def tokens(encoder, kept=EVERY_PATCH):
    return encoder.encode(REFERENCE["image"], kept)


IN_FLOATS = replace(DINOV2_SMALL, arithmetic="floats")


def test_the_graph_computes_what_transformers_does():
    exact = OnnxEncoder.load(IN_FLOATS, 1, FirstGraph, 1)
    np.testing.assert_allclose(tokens(exact), REFERENCE["tokens"], atol=2e-3)


def test_the_lean_graph_gives_the_same_class_token_and_the_last_layer_but_one_for_patches():
    np.testing.assert_allclose(tokens(OnnxEncoder.load(IN_FLOATS, 1)), LEAN_TOKENS, atol=2e-3)


@pytest.mark.parametrize(("lean", "least"), [(False, 0.98), (True, 0.96)])
def test_eight_bit_arithmetic_stays_close_to_transformers(lean, least):
    expected = LEAN_TOKENS if lean else REFERENCE["tokens"]
    encoder = OnnxEncoder.load(DINOV2_SMALL, 1, *([] if lean else [FirstGraph, 1]))
    cosines = (unit_length(tokens(encoder)) * unit_length(expected)).sum(1)
    assert cosines.min() > least


def test_base_keeps_its_features_in_eight_bits():
    found = OnnxEncoder.load(DINOV2_BASE, 1).encode(REFERENCE["leaf"], np.ones((12, 10), bool))
    features = unit_length(np.stack([found[0], found[1:].mean(axis=0)]))
    assert (features * unit_length(REFERENCE["base_features"])).sum(axis=1).mean() > 0.99


def test_base_is_looked_for_in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFSET_ENCODER_DIR", str(tmp_path))
    with pytest.raises(EncoderError, match=r"dinov2-base.model\.safetensors \(No such file"):
        load_weights(DINOV2_BASE)


def test_the_number_of_threads_changes_no_bit():
    image = np.random.default_rng(0).integers(256, size=(168, 182, 3), dtype=np.uint8)
    one, three = (
        OnnxEncoder.load(DINOV2_SMALL, n).encode(image, np.ones((12, 13), bool)) for n in (1, 3)
    )
    np.testing.assert_array_equal(one, three)


def test_pixels_outside_the_kept_patches_are_never_seen():
    encoder, kept = OnnxEncoder.load(DINOV2_SMALL, 1), np.tile(np.arange(5) < 2, (3, 1))
    painted = REFERENCE["image"].copy()
    painted[:, 28:] = 0
    assert tokens(encoder, kept).shape == (7, 384)
    np.testing.assert_array_equal(encoder.encode(painted, kept), tokens(encoder, kept))


def test_a_folder_stands_in_for_the_download_and_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    (tmp_path / "dinov2-small").symlink_to(download_weights(DINOV2_SMALL).parent)
    monkeypatch.setenv("LEAFSET_ENCODER_DIR", str(tmp_path))
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "cache"))
    expected = tokens(OnnxEncoder.load(DINOV2_SMALL, 1))
    for cached in list((tmp_path / "cache").iterdir()):
        cached.write_bytes(cached.read_bytes()[:-1000] + bytes(1000))
        np.testing.assert_array_equal(tokens(OnnxEncoder.load(DINOV2_SMALL, 1)), expected)

    monkeypatch.setenv("LEAFSET_ENCODER_DIR", str(tmp_path / "no longer needed"))
    np.testing.assert_array_equal(tokens(OnnxEncoder.load(DINOV2_SMALL, 1)), expected)


def test_other_weights_are_refused(tmp_path, monkeypatch):
    (tmp_path / "dinov2-small").mkdir()
    (tmp_path / "dinov2-small/model.safetensors").write_bytes(b"something else")
    monkeypatch.setenv("LEAFSET_ENCODER_DIR", str(tmp_path))
    with pytest.raises(EncoderError, match="another encoder"):
        load_weights(DINOV2_SMALL)


@pytest.mark.parametrize("variable", ["HF_HOME", "LEAFSET_CACHE_DIR"])
def test_a_cache_that_cannot_be_written_is_named_as_the_cause(variable, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("LEAFSET_ENCODER_DIR", raising=False)
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "file" / "leafset"))
    if variable == "HF_HOME":
        monkeypatch.setattr(
            "huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "file" / "hub")
        )
    with pytest.raises(EncoderError, match=f"Not a directory.*set {variable}"):
        OnnxEncoder.load(DINOV2_SMALL, 1)

"""Image encoders in ONNX, and the preprocessing that is stated beside them."""

import json

import numpy as np
import pytest
from PIL import Image

from leafset.arrays import unit_length
from leafset.errors import EncoderError
from leafset.features.choice import chosen_spec
from leafset.features.encoders.own.configs import stated_preprocessing
from leafset.features.encoders.own.pictures import centre_picture, pooled
from leafset.features.encoders.own.pinning import pin_encoder
from leafset.features.encoders.own.spec import Preprocessing
from leafset.features.extractor import create_extractor
from leafset.imaging.drawing import draw_leaf
from tests.support.checkpoints import PREPROCESSING, picture_encoder

MEAN, STD = [0.5, 0.25, 0.5], [0.25, 0.25, 0.5]
COLOURS = {"mean": MEAN, "std": STD}
PROCESSOR = {"image_mean": MEAN, "image_std": STD}
LEAF = draw_leaf("lobed", angle=0)


def encoded(path, image=LEAF.image, **options):
    spec = chosen_spec("default", path)
    vector = create_extractor(spec, threads=1).extract(image, **options).vector
    assert len(vector) == spec.dimensions
    return vector[: spec.encoder_dimensions]


@pytest.mark.parametrize(
    ("name", "config", "resize", "interpolation"),
    [
        ("preprocessing.json", {"size": 224, **COLOURS}, 224, "bicubic"),
        ("onnx/model.json", {"size": 224, "resize": [256, 256], **COLOURS}, (256, 256), "bicubic"),
        (
            "preprocessing.json",
            {"size": 224, "scale": 1, "mean": [127.5, 63.75, 127.5], "std": [63.75, 63.75, 127.5]},
            224,
            "bicubic",
        ),
        (
            "preprocessor_config.json",
            {
                "size": {"shortest_edge": 256},
                "crop_size": {"height": 224, "width": 224},
                **PROCESSOR,
            },
            256,
            "bicubic",
        ),
        (
            "preprocessor_config.json",
            {"size": 224, "resample": 2, **PROCESSOR},
            (224, 224),
            "bilinear",
        ),
        ("preprocessor_config.json", {"size": 224, "crop_pct": 0.875, **PROCESSOR}, 256, "bicubic"),
        (
            "open_clip_config.json",
            {"model_cfg": {"vision_cfg": {"image_size": 224}}, "preprocess_cfg": COLOURS},
            224,
            "bicubic",
        ),
        (
            "config.json",
            {"pretrained_cfg": {"input_size": [3, 224, 224], "crop_pct": 0.95, **COLOURS}},
            235,
            "bicubic",
        ),
    ],
)
def test_each_librarys_configuration_is_read(name, config, resize, interpolation, tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / name).write_text(json.dumps(config), "utf-8-sig")
    expected = Preprocessing(resize, (224, 224), interpolation, tuple(MEAN), tuple(STD))
    assert stated_preprocessing(tmp_path / "onnx/model.onnx") == (expected, None)


def test_a_photo_is_resized_and_cropped_as_stated():
    steps = Preprocessing(45, (32, 32), "bicubic", (0, 0, 0), (1, 1, 1))
    resized = np.asarray(Image.fromarray(LEAF.image).resize((45, 60), Image.Resampling.BICUBIC))
    np.testing.assert_allclose(centre_picture(LEAF.image, steps), resized[14:46, 6:38], atol=1)


@pytest.mark.parametrize(("output", "dimensions"), [("flat", 192), ("tokens", 24), ("map", 12)])
def test_vectors_tokens_and_maps_all_become_features(output, dimensions, tmp_path):
    vector = encoded(picture_encoder(tmp_path, stated=PREPROCESSING | {"output": output}))
    assert (len(vector), float(vector @ vector)) == (dimensions, pytest.approx(2, abs=1e-4))


@pytest.mark.parametrize("shape", [(64, 7, 7), (64, 4, 8), (64, 1, 1)])
def test_a_map_with_its_channels_last_gives_the_same_features(shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    assert len(pooled(values)) == 64
    np.testing.assert_allclose(pooled(values.transpose(1, 2, 0)), pooled(values), atol=1e-6)


def test_a_folder_stands_for_its_export_and_not_for_the_checkpoint_beside_it(tmp_path):
    picture_encoder(tmp_path).rename(tmp_path / "model.onnx")
    (tmp_path / "model.safetensors").write_bytes(b"a ResNet")
    assert [file.name for file in pin_encoder(tmp_path).files] == ["model.onnx"]


@pytest.mark.parametrize("form", [{"external": True}, {"shape": (1, 32, 32, 3)}])
def test_the_form_of_the_file_changes_no_feature(form, tmp_path):
    plain, other = picture_encoder(tmp_path / "a"), picture_encoder(tmp_path / "b", **form)
    np.testing.assert_allclose(encoded(other), encoded(plain), atol=1e-5)


def test_a_leaf_is_turned_upright_and_fills_the_picture_whether_marked_or_not(tmp_path):
    path, turned = picture_encoder(tmp_path), draw_leaf("lobed", angle=70, size=(700, 400))
    upright, *others = unit_length(
        np.array(
            [
                encoded(path),
                encoded(path, turned.image),
                encoded(path, turned.image, marks=turned.marks),
                encoded(path, draw_leaf("lanceolate").image),
            ]
        )
    )
    found, marked, other_species = np.array(others) @ upright
    assert min(found, marked) > 0.95 > other_species


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"stated": None}, r'not stated.*preprocessing.json such as \{"size": 224'),
        ({"stated": {"size": 32}}, "it lacks mean"),
        ({"stated": PREPROCESSING | {"sdt": 1}}, "sdt is none of"),
        ({"stated": PREPROCESSING | {"mean": [124, 116, 104]}}, '"scale": 1'),
        ({"stated": PREPROCESSING | {"std": 0}}, "from 0 to 1"),
        ({"stated": PREPROCESSING | {"size": "large"}}, "valid integer"),
        ({"stated": PREPROCESSING | {"resize": 16}}, "resize is smaller"),
        ({"stated": PREPROCESSING | {"size": 64}}, r"takes the shape.*\[1, 3, 64, 64\]"),
        ({"stated": PREPROCESSING | {"output": "logits"}}, "no output logits, but flat, tokens"),
        ({"shape": (1, 3, "h", "w"), "stated": PREPROCESSING | {"size": 256}}, "over 8,192"),
    ],
)
def test_a_fault_in_the_preprocessing_is_named(form, cause, tmp_path):
    with pytest.raises(EncoderError, match=cause):
        pin_encoder(picture_encoder(tmp_path, **form))


def test_missing_external_data_is_named(tmp_path):
    path = picture_encoder(tmp_path, external=True)
    (tmp_path / "tiny.data").unlink()
    with pytest.raises(EncoderError, match=r"cannot read .*tiny\.data"):
        pin_encoder(path)

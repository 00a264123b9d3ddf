"""SigLIP and OpenCLIP checkpoints, against what their own libraries make of them."""

import json
import os
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import leafset
from leafset.arrays import unit_length
from leafset.errors import EncoderError, OptionError
from leafset.features.choice import chosen_spec
from leafset.features.encoders.own.pictures import centre_picture
from leafset.features.encoders.own.probes import probe_photos
from leafset.features.encoders.towers.images import ImageTower
from leafset.features.encoders.towers.published import SIGLIP
from leafset.features.encoders.towers.texts import TextTower
from leafset.features.extractor import create_extractor
from leafset.features.spec import SPECS
from leafset.features.texts import embed_texts
from leafset.imaging.drawing import draw_leaf
from leafset.observations.marks import Marks
from leafset.workflows.plan import TrainingOptions
from tests.support.checkpoints import CHECKPOINTS, checkpoint, picture_encoder
from tests.support.towers import EXPECTED, TEXTS, towers

FAMILIES = ["siglip", "openclip"]


@pytest.fixture
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "cache"))


own_cache = pytest.mark.usefixtures("_own_cache")


def pinned(path):
    return chosen_spec("default", path)


def embedding(encoder, arithmetic, image=EXPECTED["image"]):
    network = replace(encoder.network, image=replace(encoder.network.image, arithmetic=arithmetic))
    tower = ImageTower(replace(encoder, network=network), 1)
    return tower.embed(centre_picture(image, network.preprocessing))


def edited(folder, name, change):
    config = json.loads((folder / name).read_text())
    change(config)
    (folder / name).write_text(json.dumps(config))
    return folder


@own_cache
@pytest.mark.parametrize("family", FAMILIES)
def test_both_towers_compute_what_the_source_library_does(family):
    spec = pinned(CHECKPOINTS / family)
    [image], texts = EXPECTED[f"{family}_image"], EXPECTED[f"{family}_texts"]
    np.testing.assert_allclose(embedding(spec.encoder, "floats"), image, atol=1e-4)
    exact = TextTower(spec.encoder, in_floats=True)
    np.testing.assert_allclose([exact.embed(text) for text in TEXTS], texts, atol=1e-4)
    assert embedding(spec.encoder, "8-bit balanced") @ image > 0.99
    assert (embed_texts(spec, TEXTS) * texts).sum(axis=1).min() > 0.99


@own_cache
def test_the_tokens_are_those_of_open_clip_without_its_padding():
    tower = TextTower(pinned(CHECKPOINTS / "openclip").encoder, in_floats=True)
    for text, expected in zip(TEXTS, EXPECTED["clip_tokens"], strict=True):
        assert tower.tokens(text) == np.trim_zeros(expected, "b").tolist()


@own_cache
def test_a_text_is_embedded_once_and_alike_in_any_company(tmp_path):
    spec, steps = pinned(towers(tmp_path / "weights", "siglip")), []
    alone = embed_texts(spec, TEXTS[:1])
    for path in (tmp_path / "cache" / "texts").rglob("*/*/*"):
        path.write_bytes(bytes(alone.nbytes))
    together = embed_texts(spec, TEXTS * 2, lambda *step: steps.append(step))
    np.testing.assert_array_equal(together[:1], alone)
    assert steps[-1] == (len(TEXTS), len(TEXTS))
    (tmp_path / "weights" / "model.safetensors").unlink()
    np.testing.assert_array_equal(embed_texts(spec, TEXTS * 2), together)


@own_cache
def test_an_encoder_that_reads_no_names_says_so(tmp_path):
    with pytest.raises(OptionError, match=r"reads no names.*siglip"):
        embed_texts(SPECS["default"], ["Acer"])
    (towers(tmp_path / "weights", "siglip") / "tokenizer.json").unlink()
    with pytest.raises(EncoderError, match=r"no tokenizer\.json"):
        embed_texts(pinned(tmp_path / "weights"), ["Acer"])


@own_cache
def test_a_photo_is_one_photo_whatever_its_ground():
    spec = pinned(CHECKPOINTS / "siglip")
    page = np.hstack([draw_leaf(shape, size=(240, 320)).image for shape in ("ovate", "lobed")])
    extractor = create_extractor(spec, threads=1)
    features = extractor.extract(page, "plain")
    assert features.leaves == (features,) and not features.warnings
    expected = embedding(spec.encoder, spec.towers.image.arithmetic, page)
    np.testing.assert_allclose(unit_length(features.vector), expected, atol=1e-6)
    marked = extractor.extract(page, marks=Marks((0.25, 0.9), (0.25, 0.1), (0.35, 0.5)))
    assert marked.landmarks.source == "marked"
    assert not np.allclose(marked.vector, features.vector)


@own_cache
def test_a_stated_quick_gelu_is_used(tmp_path):
    folder = towers(tmp_path / "weights", "openclip")
    edited(folder, "open_clip_config.json", lambda it: it["model_cfg"].update(quick_gelu=True))
    error = np.abs(embedding(pinned(folder).encoder, "floats") - EXPECTED["openclip_image"]).max()
    assert 1e-4 < error < 0.05


@own_cache
@pytest.mark.parametrize(
    ("part", "stated", "cause"),
    [
        ("vision_cfg", {"timm_model_name": "convnext_base"}, "timm_model_name is convnext_base"),
        ("vision_cfg", {"pool_type": "avg"}, "pool_type is avg"),
        ("vision_cfg", {"layers": [3, 4, 6, 3]}, "layers: "),
        ("vision_cfg", {"layers": 1}, r"has encoder\.layer\.1"),
        ("vision_cfg", {"layers": 3}, r"lacks encoder\.layer\.2"),
        ("vision_cfg", {"image_size": 64}, r"the shape \(65, 32\)"),
        ("text_cfg", {"hf_tokenizer_name": "bert"}, "hf_tokenizer_name is bert"),
        ("text_cfg", {"heads": 3}, "do not divide"),
    ],
)
def test_a_network_that_the_graph_would_miscompute_is_refused(part, stated, cause, tmp_path):
    folder = towers(tmp_path / "weights", "openclip")
    edited(folder, "open_clip_config.json", lambda it: it["model_cfg"][part].update(stated))
    with pytest.raises(EncoderError, match=cause):
        pinned(folder)


@own_cache
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kept", [0, 5, 1000, -1000])
def test_a_checkpoint_that_is_cut_short_is_refused(family, kept, tmp_path):
    path = max(towers(tmp_path / "weights", family).iterdir(), key=os.path.getsize)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(EncoderError, match=r"empty|not a whole checkpoint"):
        pinned(path)


@own_cache
def test_no_code_in_a_pytorch_file_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    folder = towers(tmp_path / "weights", "openclip")
    with zipfile.ZipFile(folder / "open_clip_pytorch_model.bin", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"visual.proj": Trap()}))
    with pytest.raises(EncoderError, match=r"more than tensors.*mkdir"):
        pinned(folder)
    assert not (tmp_path / "sprung").exists()


@own_cache
def test_shards_are_read_by_their_index(tmp_path):
    whole = towers(tmp_path / "weights", "siglip") / "model.safetensors"
    tensors = safetensors.numpy.load_file(whole)
    whole.unlink()
    places = {name: f"model-{at % 2}.safetensors" for at, name in enumerate(tensors)}
    for shard in set(places.values()):
        own = {name: tensors[name] for name in tensors if places[name] == shard}
        safetensors.numpy.save_file(own, whole.with_name(shard))
    whole.with_name("model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    found = embedding(pinned(whole.parent).encoder, "floats")
    np.testing.assert_allclose(found, EXPECTED["siglip_image"][0], atol=1e-4)


@own_cache
def test_an_export_beside_the_towers_is_still_the_one_that_runs(tmp_path):
    path = picture_encoder(towers(tmp_path / "weights", "openclip"), stated=None)
    assert pinned(path).towers is pinned(path.parent).towers is None


@own_cache
@pytest.mark.parametrize(
    ("side", "frame", "leaf"), [(None, 256, 96), (64, 256, 96), (148, 1369, 513)]
)
def test_dinov2_gets_the_resolution_that_it_states(side, frame, leaf, tmp_path):
    path = checkpoint(tmp_path / "weights", "classifier")
    if side:
        stated = {"size": side, "mean": 0.5, "std": 0.5}
        path.with_name("preprocessing.json").write_text(json.dumps(stated))
    spec = pinned(path)
    assert (spec.frame_patches, spec.leaf_patches) == (frame, leaf)


@pytest.mark.thorough
def test_siglip_is_what_its_repository_holds_and_keeps_its_features_in_eight_bits():
    spec = pinned(f"hf:{SIGLIP.repository.name}@{SIGLIP.repository.revision}")
    assert spec == pinned("siglip")
    assert spec.encoder.repository.image_sha256 == SIGLIP.repository.image_sha256
    photo = probe_photos()[-1]
    found = embedding(SIGLIP, "8-bit balanced", photo)
    assert found @ embedding(SIGLIP, "floats", photo) > 0.99
    leaf, lorry = embed_texts(pinned("siglip"), ["a green leaf", "a red lorry"]) @ found
    assert leaf > lorry


@own_cache
def test_a_base_keeps_the_resolution_that_it_was_trained_with(garden, tmp_path):
    path = checkpoint(tmp_path / "weights", "classifier")
    base = leafset.train(garden, encoder=path, pictures=False).model
    stated = {"size": 32, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    path.with_name("preprocessing.json").write_text(json.dumps(stated))
    assert pinned(path) != base.spec == TrainingOptions(base=base, encoder=path).spec

"""Encoders that are named by their repository, against a stand-in for the hub."""

import shutil

import numpy as np
import pytest

import leafset
from leafset.errors import EncoderError, OptionError
from leafset.features.choice import chosen_spec
from leafset.features.encoders import hub as client
from leafset.features.extractor import create_extractor, shared_extractor
from leafset.features.texts import embed_texts
from leafset.model.file import model_from_bytes, model_to_bytes
from tests.support.api import identify, leaf
from tests.support.checkpoints import CHECKPOINTS, checkpoint
from tests.support.towers import EXPECTED, TEXTS, standing_in, towers

OPEN_CLIP = CHECKPOINTS / "openclip" / "open_clip_pytorch_model.bin"
SIGLIP = CHECKPOINTS / "siglip" / "model.safetensors"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "machine" / "leafset"))
    monkeypatch.delenv("LEAFSET_ENCODER_DIR", raising=False)
    with standing_in(tmp_path / "machine" / "hub") as hub:
        hub.publish("imageomics/bioclip", OPEN_CLIP.parent)
        hub.publish("some/siglip", SIGLIP.parent)
        hub.publish("some/dinov2", CHECKPOINTS / "timm-registers")
        yield hub


@pytest.fixture
def on_another_machine(hub, tmp_path):
    def forget():
        shutil.rmtree(tmp_path / "machine")
        shared_extractor.cache_clear()
        hub.sent = 0

    return forget


def pinned(name):
    return chosen_spec("default", name)


def vector(spec):
    return create_extractor(spec, threads=1).extract(EXPECTED["image"]).vector


@pytest.mark.parametrize(("name", "file"), [("bioclip", OPEN_CLIP), ("hf:some/siglip", SIGLIP)])
def test_each_tower_is_downloaded_alone_and_once(name, file, hub, on_another_machine):
    spec = pinned(name)
    expected, first = vector(spec), hub.sent
    assert first < 0.65 * file.stat().st_size
    assert pinned(name) == spec and hub.sent == first

    on_another_machine()
    np.testing.assert_array_equal(vector(spec), expected)
    assert hub.sent == first
    texts = embed_texts(spec, TEXTS)
    assert (texts * EXPECTED[f"{file.parent.name}_texts"]).sum(axis=1).min() > 0.99
    assert hub.sent < 1.3 * file.stat().st_size
    assert pinned(file) == spec


@pytest.mark.parametrize("name", ["bioclip", "hf:some/dinov2"])
def test_a_model_keeps_its_revision_and_notices_other_bytes(
    name, hub, on_another_machine, garden, tmp_path
):
    trained = leafset.train(garden, encoder=name, pictures=False).model
    spec = model_from_bytes(model_to_bytes(trained)).spec
    repository, expected = spec.encoder.repository, vector(spec)
    assert repository.revision == hub.heads[repository.name] and spec.own_encoder is None
    hub.publish(repository.name, CHECKPOINTS / "classifier")

    on_another_machine()
    at = -20_000 if name != "bioclip" else 30_000
    hub.damage = lambda content: content[:at] + bytes(8) + content[at + 8 :]
    with pytest.raises(EncoderError, match="damaged or another file") as raised:
        vector(spec)
    assert raised.value.code == "encoder_mismatch"
    hub.damage = bytes
    np.testing.assert_array_equal(vector(spec), expected)
    assert pinned(f"hf:{repository.name}@{repository.revision}") == spec != pinned(name)


def test_an_interrupted_download_goes_on(hub, on_another_machine, monkeypatch):
    spec = pinned("hf:some/siglip")
    whole = hub.sent
    on_another_machine()
    monkeypatch.setattr(client, "_RANGE_BYTES", 10_000)
    hub.most = 0.8 * whole
    with pytest.raises(EncoderError, match=r"cannot download the image tower.*FOLDER/siglip/model"):
        vector(spec)
    hub.most, hub.sent = None, 0
    vector(spec)
    assert hub.sent < 0.4 * whole


def test_a_mirror_without_ranges_sends_the_whole_file(hub, on_another_machine):
    spec = pinned("bioclip")
    expected = vector(spec)
    on_another_machine()
    hub.ranges = False
    np.testing.assert_array_equal(vector(spec), expected)
    on_another_machine()
    assert pinned("bioclip").encoder.repository == spec.encoder.repository


def test_a_folder_stands_in_for_the_hub(hub, on_another_machine, tmp_path, monkeypatch):
    spec = pinned("bioclip")
    expected = vector(spec)
    on_another_machine()
    monkeypatch.setenv("LEAFSET_ENCODER_DIR", str(tmp_path / "saved"))
    with pytest.raises(EncoderError, match=r"nothing is downloaded.*FOLDER.bioclip.open_clip_"):
        vector(spec)
    towers(tmp_path / "saved" / "bioclip", "openclip")
    np.testing.assert_array_equal(vector(spec), expected)
    assert embed_texts(spec, TEXTS).shape == (len(TEXTS), 8)
    assert pinned("bioclip") == spec and hub.sent == 0


def test_what_was_downloaded_serves_offline(hub, monkeypatch):
    names = ["bioclip", "hf:some/siglip", "hf:some/dinov2"]
    specs = [pinned(name) for name in names]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert [pinned(name) for name in names] == specs


@pytest.mark.parametrize("name", ["hf:some/siglip", "hf:some/dinov2"])
def test_a_download_shows_its_size_and_progress(name, hub, monkeypatch, caplog):
    monkeypatch.setattr(client, "_WORTH_TELLING", 20_000)
    monkeypatch.setattr(client, "_TELLING_SECONDS", 0)
    pinned(name)
    first, *others = [each.message for each in caplog.records if each.name == "leafset.downloads"]
    assert first.startswith("Downloading") and first.endswith(f"{name[3:]} (0 MB, needed once).")
    assert set(others) == {"Downloaded 0 of 0 MB."}


def test_what_cannot_be_run_is_refused_before_its_weights_are_downloaded(hub, tmp_path):
    other = checkpoint(tmp_path / "other")
    other.with_name("config.json").write_text('{"model_type": "resnet"}')
    hub.publish("some/resnet", other.parent)
    (towers(tmp_path / "empty", "openclip") / OPEN_CLIP.name).unlink()
    hub.publish("some/empty", tmp_path / "empty")
    for name, cause in [
        ("hf:some/resnet", "this is resnet"),
        ("hf:some/empty", r"has no open_clip_model\.safetensors"),
        ("hf:some/nothing", "some/nothing; check its name"),
    ]:
        with pytest.raises(EncoderError, match=cause):
            pinned(name)
    for name in ["hf:siglip", "hf:a/../b", "hf:https://example.org/a"]:
        with pytest.raises(OptionError, match="hf:OWNER/NAME"):
            pinned(name)
    with pytest.raises(OptionError, match="uses no encoder"):
        chosen_spec("paper", "bioclip")
    assert hub.sent == 0


def test_a_service_needs_no_weights_with_such_a_model(service, garden, tmp_path):
    with standing_in(tmp_path) as hub:
        hub.publish("some/siglip", SIGLIP.parent)
        model = leafset.train(garden, encoder="hf:some/siglip", pictures=False).model
        answer = leafset.identify(leaf(), model=model)
    admin = service.new_client("admin")
    admin.post("/v1/models", files={"file": model_to_bytes(model)}).raise_for_status()
    assert admin.get(f"/v1/models/{answer.model}").json()["encoder"].startswith("some/siglip@")
    first = identify(admin, leaf(), model=answer.model)["result"]["confidence_set"][0]
    assert first["species"] == answer.confidence_set[0].species
    assert first["probability"] == pytest.approx(answer.confidence_set[0].probability, abs=1e-4)

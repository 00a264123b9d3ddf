"""Models with a user's own encoder, whose workers get the weights from storage alone."""

import secrets

import pytest

import leafset
from leafset.errors import EncoderError
from leafset.features.encoders.own.finding import cached_path
from leafset.features.extractor import shared_extractor
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.workflows.progress import quietly
from leafset_aggregation.collector import collect_unreferenced
from leafset_cli.deployments import add_model_file
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.models.copies import copy_weights, remove_unused_copies
from leafset_platform.models.weights import FOLDER, fetch_weights
from leafset_platform.storage.blobs import write_blob
from leafset_platform.trainings.records import Order
from leafset_training.job import run_job
from tests.support.api import assert_problem, identify, leaf
from tests.support.checkpoints import picture_encoder
from tests.support.trained import teach


def trained(garden, folder):
    """With weights that no machine's cache has yet."""
    path = picture_encoder(folder, seed=secrets.randbits(32), external=True)
    return leafset.train(garden, encoder=path, pictures=False).model


@pytest.fixture(scope="module")
def far_away(garden, tmp_path_factory):
    """A model's file, its weights, which are on no disk any more, and its answer to `leaf()`."""
    folder = tmp_path_factory.mktemp("weights")
    model = trained(garden, folder)
    answer = leafset.identify(leaf(), model=model)
    paths = [folder / file.name for file in model.spec.own_encoder.files]
    weights = [(path.name, path.read_bytes()) for path in paths]
    for path in paths:
        path.unlink()
    return model_to_bytes(model), weights, answer


def upload(admin, data, weights):
    files = [("file", ("own.leafset", data)), *(("weights", each) for each in weights)]
    return admin.post("/v1/models/with-weights", files=files)


def forget_copies(data):
    shared_extractor.cache_clear()
    for file in model_from_bytes(data).spec.own_encoder.files:
        cached_path(file).unlink(missing_ok=True)


def test_weights_come_with_the_model_and_reach_the_workers(service, far_away):
    data, weights, answer = far_away
    admin = service.new_client("admin")
    alone = admin.post("/v1/models", files={"file": data})
    assert_problem(alone, 422, "encoder_missing", "tiny.onnx", "with-weights")
    assert_problem(upload(admin, data, weights[:1]), 422, "encoder_missing", "tiny.data")
    other = [weights[0], ("tiny.data", weights[1][1][::-1])]
    assert_problem(upload(admin, data, other), 422, "encoder_mismatch", "tiny.data")
    assert admin.get(f"/v1/models/{answer.model}").status_code == 404

    assert upload(admin, data, weights).status_code == 201
    assert admin.post("/v1/models", files={"file": data}).status_code == 200
    stranger = service.new_client("admin")
    assert_problem(stranger.post("/v1/models", files={"file": data}), 422, "encoder_missing")
    assert admin.get(f"/v1/models/{answer.model}").json()["encoder"].startswith("tiny.onnx")
    forget_copies(data)
    first = identify(admin, leaf(), model=answer.model)["result"]["confidence_set"][0]
    expected = answer.confidence_set[0]
    assert first["species"] == expected.species
    assert first["probability"] == pytest.approx(expected.probability, abs=1e-4)
    forget_copies(data)


def test_a_training_gets_the_weights_to_read_other_models_plants_again(embedded, far_away):
    data, weights, answer = far_away
    name = secrets.token_hex(4)
    admin = embedded.new_client("admin", name)
    upload(admin, data, weights).raise_for_status()
    teach(admin, "Tilia picta", "cordate", range(3), model="starter")
    forget_copies(data)
    client_id = ensure_client(embedded.deployment.database, name)
    order = Order(
        client_id=client_id, base_id=answer.model, batch_id=None, holdout=0, confirmed_names="all"
    )
    extended = model_from_bytes(run_job(embedded.deployment, order, quietly).model_file)
    assert extended.spec == model_from_bytes(data).spec
    assert {each.name: each.plants for each in extended.species}["Tilia picta"] == 3
    forget_copies(data)


def test_stored_weights_last_as_long_as_a_model_needs_them(
    deployment, garden, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "cache"))
    model, path = trained(garden, tmp_path), tmp_path / "own.leafset"
    leafset.save_model(model, path)
    add_model_file(deployment, path)
    collect_unreferenced(deployment)
    first, _ = deployment.blobs.names(FOLDER)

    write_blob(deployment.blobs, first, b"damaged")
    with pytest.raises(EncoderError, match=r"stored copy.*is damaged"):
        fetch_weights(deployment.blobs, model.spec)
    add_model_file(deployment, path)
    copy_weights(deployment, model.id, model.spec)
    remove_unused_copies(deployment.database)
    assert (
        cached_path(model.spec.own_encoder.files[1]).read_bytes()
        == (tmp_path / "tiny.data").read_bytes()
    )

    deployment.blobs.remove(first)
    with pytest.raises(EncoderError, match="which the service does not have"):
        deployment.models.activate(model.id)
    deployment.models.remove(model.id)
    collect_unreferenced(deployment)
    assert not list(deployment.blobs.names(FOLDER))
    (tmp_path / "cache" / f"encoder-{model.spec.own_encoder.key}.data").write_bytes(b"built")
    remove_unused_copies(deployment.database)
    left = [*(tmp_path / "cache").glob("weights/*"), *(tmp_path / "cache").glob("encoder-*.data")]
    assert not left

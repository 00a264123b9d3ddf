"""A client that openapi-python-client makes from the OpenAPI document, against a real server."""

import io
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from openapi_python_client import generate
from openapi_python_client.config import Config, ConfigFile, MetaType

from tests.support.api import leaf
from tests.support.receiver import run_receiver
from tests.support.zips import zip_bytes


class Generated:
    def __init__(self, service, folder):
        self.document = service.connect().get("/openapi.json")
        (source := folder / "openapi.json").write_bytes(self.document.content)
        settings = ConfigFile(post_hooks=[]), MetaType.NONE, source, "utf-8"
        self.warnings = generate(config=Config.from_sources(*settings, True, folder / "generated"))
        self.models, self.types = map(import_module, ("generated.models", "generated.types"))
        self.client = import_module("generated").AuthenticatedClient(
            service.url, service.new_key("admin"), raise_on_unexpected_status=True
        )

    def call(self, operation, *arguments, **options):
        module = import_module(f"generated.api.{operation}")
        return module.sync_detailed(*arguments, client=self.client, **options).parsed

    def file(self, data, name=None):
        return self.types.File(io.BytesIO(data), name)

    def event(self, delivery):
        """As its model, which must have every field that came, and no other."""
        described = self.document.json()["webhooks"][delivery.event["type"]]["post"]
        assert {each["name"] for each in described["parameters"]} <= delivery.headers.keys()
        schema = described["requestBody"]["content"]["application/json"]["schema"]
        event = getattr(self.models, schema["$ref"].rpartition("/")[2]).from_dict(delivery.event)
        assert event.data.additional_properties == {}
        return event


@pytest.fixture(scope="module")
def generated(embedded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    sys.path.append(str(folder))
    made = Generated(embedded, folder)
    with made.client:
        yield made
    sys.path.remove(str(folder))


def test_the_generator_leaves_nothing_out(generated):
    assert [f"{each.header} {each.detail}" for each in generated.warnings] == []
    document = generated.document.json()
    for path, methods in document["paths"].items():
        for operation in methods.values():
            for status in ("4XX", "503"):
                [media] = operation["responses"][status]["content"].values()
                kind = "PlantNetError" if path.startswith("/v2") else "Problem"
                assert media["schema"] == {"$ref": f"#/components/schemas/{kind}"}
    events = {f"{subject}.finished" for subject in ("identification", "batch", "training")}
    assert document["webhooks"].keys() == events


def test_a_plant_with_its_pictures_errors_and_webhook(generated):
    call, models = generated.call, generated.models
    with run_receiver() as receiver:
        images = [generated.file(leaf(), "a.jpg")]
        body = models.IdentifyBody(images, latitude=43.6, longitude=3.9, callback_url=receiver.url)
        plant = call("identifications.identify", body=body, wait=120)
        event = generated.event(receiver.wait_for(1))
    assert (plant.status, plant.latitude, plant.result.leaves_used) == ("done", 43.6, 1)
    assert (event.data.id, event.data.result) == (plant.id, plant.result)
    assert call("leaves.get_image", plant.id, plant.leaves[0].id).payload.read() == leaf()

    answer = models.DeterminationInput.from_dict({"species": "Quercus ilex"})
    determined = call("identifications.determine", plant.id, body=answer)
    assert determined.determination.species == "Quercus ilex"
    assert plant.id in [each.id for each in call("identifications.list_identifications").items]

    missing = call("identifications.get_identification", "nothing")
    assert isinstance(missing, models.Problem)
    assert (missing.status, missing.code) == (404, "identification_not_found")
    text = models.IdentifyBody([generated.file(b"text", "a.jpg")])
    assert call("identifications.identify", body=text, wait=120).code == "not_an_image"


def test_lists_are_sent_as_json_or_as_files(generated):
    call, models = generated.call, generated.models
    as_json = models.PutChecklistJsonBody(["Quercus ilex", "Olea europaea"])
    as_form = models.PutChecklistFilesBody(generated.file(b"Quercus ilex\n", "list.txt"))
    for body in (as_json, as_form, generated.file(b"species\nQuercus ilex\n")):
        assert isinstance(call("checklists.put_checklist", "oaks", body=body), models.ChecklistView)


def test_a_batch_with_its_webhook_and_archive(generated):
    call, models = generated.call, generated.models
    with run_receiver() as receiver:
        archive = generated.file(zip_bytes({"a.jpg": leaf()}), "leaves.zip")
        body = models.CreateBatchBody(archive, callback_url=receiver.url)
        batch = call("batches.create_batch", body=body)
        assert generated.event(receiver.wait_for(1)).data.done == 1
    results = call("batches.get_results", batch.id, format_=models.GetResultsFormat.DWCA)
    assert "occurrence.txt" in zipfile.ZipFile(results.payload).namelist()


@pytest.mark.thorough
def test_every_plain_request_gives_what_the_client_expects(generated):
    folder = Path(generated.models.__file__).parents[1] / "api"
    modules = {path.stem: path.parent.name for path in folder.glob("*/*.py")}
    for methods in generated.document.json()["paths"].values():
        if (get := methods.get("get")) and not any(
            x["required"] for x in get.get("parameters", ())
        ):
            name = get["operationId"]
            assert generated.call(f"{modules[name]}.{name}") is not None, name

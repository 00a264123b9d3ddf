import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import HeldLeaf, finished, identify, leaf, post, submit
from tests.support.processes import eventually


def metric(service, name, **labels):
    families = text_string_to_metric_families(service.connect().get("/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def test_one_request_id_runs_through_every_service_and_no_key_is_logged(stack):
    key = stack.new_key()
    api = stack.connect(key)
    api.get("/v1/models", params={"api-key": key})
    response = post(api, ('a\n{"b".jpg', b"text"), leaf(), headers={"X-Request-ID": "trace-1"})
    assert response.headers["X-Request-ID"] == "trace-1"

    def services():
        entries = stack.log_entries()
        return {entry["service"] for entry in entries if entry.get("request_id") == "trace-1"}

    eventually(lambda: services() == set(stack.processes), "a line from each service")
    for process in stack.processes.values():
        text = process.log.read_text()
        assert key.split("_")[2] not in text
        assert all(line.startswith('{"time"') for line in text.splitlines())


def test_the_gateways_metrics_cover_the_workers(service, api, tmp_path):
    held = HeldLeaf(tmp_path)
    url = submit(api, held.data)
    held.wait_until_held()
    depth = metric(service, "leafset_queue_depth", stage="features", lane="interactive")
    held.let_go()
    assert depth == 1
    finished(api, url)
    identify(api, leaf(), b"text")
    for stage in ("ingestion", "features", "inference", "aggregation"):
        eventually(lambda stage=stage: metric(service, "leafset_stage_seconds_count", stage=stage))
    eventually(lambda: metric(service, "leafset_errors_total", code="not_an_image"))
    eventually(lambda: metric(service, "leafset_set_size_bucket", le="+Inf") >= 2)
    assert metric(service, "leafset_request_seconds_count", route="/v1/identifications") >= 2


def test_only_child_processes_load_a_codec_or_the_encoder(stack):
    identify(stack.new_client(), leaf())
    for process in stack.processes.values():
        libraries = " ".join(each.path for each in psutil.Process(process.pid).memory_maps())
        assert "numpy" in libraries
        assert not [name for name in ("onnxruntime", "cv2", "/PIL/") if name in libraries]

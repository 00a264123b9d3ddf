import csv
import io
import json
import re
import shutil
import signal
import subprocess
import zipfile
from types import SimpleNamespace

import pytest
from PIL import Image

from tests.support.api import IDENTIFICATIONS, HeldLeaf, finished, leaf, post
from tests.support.command import leafset
from tests.support.models import starter_variant
from tests.support.pictures import encoded
from tests.support.processes import PATIENCE_SECONDS, eventually
from tests.support.relay import run_relay
from tests.support.service import LEAFSET, run_embedded

MANIFEST = """\
file,Arbre,species,note,base_x,base_y,apex_x,apex_y,edge_x,edge_y
a.jpg,007,Quercus sempervirens,=1+1
"b, é.jpg",,Olea,"two
lines"
.hidden/c.jpg,007,Quercus ilex L.,second
missing.jpg,007,,
broken.jpg,008,Planta nova,
a.jpg,009,Planta nova,,0.5,0.9,0.5,0.1,0.712345,0.5
broken.jpg,009,,
a.jpg,010,,,5,5,5,5,5,5
empty.jpg,,,
"""


@pytest.fixture
def api(embedded, monkeypatch):
    """The client that `leafset submit` acts as."""
    key = embedded.new_key()
    monkeypatch.setenv("LEAFSET_API_KEY", key)
    with embedded.connect(key) as client:
        yield client


@pytest.fixture(autouse=True)
def _journals_apart(monkeypatch, tmp_path):
    monkeypatch.setattr("leafset_cli.client.journal.cache_directory", lambda: tmp_path)


@pytest.fixture
def scans(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number in range(5):
        (folder / f"{number}.jpg").write_bytes(leaf(number))
    return folder


def submit(path, url, *options):
    return leafset("submit", path, "--url", url, "--format", "jsonl", *options)


def batches(api):
    return api.get("/v1/batches").json()["items"][::-1]


def assert_each_scan_once(lines, api, scans):
    assert [line["paths"] for line in lines] == [[str(path)] for path in sorted(scans.iterdir())]
    records = api.get(IDENTIFICATIONS).json()["items"]
    assert sorted(line["id"] for line in lines) == sorted(record["id"] for record in records)
    assert all(line["confidence_set"] for line in lines)


def comparable(value):
    """The encoder's last digits depend on its number of threads."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(comparable, value))
    return pytest.approx(value, abs=1e-3) if isinstance(value, float) else value


def test_an_untidy_collection_gives_what_identify_gives(embedded, api, tmp_path):
    files = {"a.jpg": leaf(0), "b, é.jpg": leaf(1), ".hidden/c.jpg": leaf(2), "extra.jpg": leaf(3)}
    for name, data in {**files, "broken.jpg": b"text", "empty.jpg": b""}.items():
        (path := tmp_path / "scans" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    (manifest := tmp_path / "trees.csv").write_text(MANIFEST)
    (synonyms := tmp_path / "names.csv").write_text(
        "synonym,accepted\nQuercus sempervirens,Quercus ilex\n"
    )
    arguments = [
        *(tmp_path / "scans", "--manifest", manifest, "--synonyms", synonyms),
        *("--column", "plant_id=Arbre", "--confidence", 0.8, "--method", "tree"),
    ]

    def submitted(format):
        sending = ("--url", embedded.url, "--part-leaves", 2, "--resume")
        return leafset("submit", *arguments, *sending, "--format", format)

    local, remote = (
        leafset("identify", *arguments, "--groups", "--format", "jsonl"),
        submitted("jsonl"),
    )
    assert (local.code, remote.code, len(local.lines)) == (1, 1, 7), remote.messages
    assert [{**line, "id": None} for line in remote.lines] == [
        {**comparable(line), "id": None} for line in local.lines
    ]
    assert local.lines[0]["name_check"]["species"] == "Quercus ilex"

    ids = [line["plant_id"] or "" for line in local.lines]
    assert [row["plant_id"] for row in submitted("csv").rows] == ids
    assert submitted("table").text.startswith("plant 007: a.jpg, .hidden/c.jpg")
    with zipfile.ZipFile(io.BytesIO(submitted("dwca").data)) as archive:
        (core,) = [name for name in archive.namelist() if name.startswith("occurrence")]
        assert len(list(csv.reader(io.TextIOWrapper(archive.open(core), "utf-8")))) == 1 + len(ids)
    assert [batch["total"] for batch in batches(api)] == [1, 2, 1, 1]
    (oak,) = api.get(IDENTIFICATIONS, params={"external_id": "007"}).json()["items"]
    assert (oak["leaves"][0]["filename"], oak["columns"]["note"]) == ("a.jpg", "=1+1 | second")


def test_a_zip_is_split_by_size_and_its_unreadable_entry_keeps_its_cause(embedded, api, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "scans.zip", "w") as archive:
        for name in ("../outside.jpg", "a.jpg", "b.jpg"):
            archive.writestr(name, leaf())
    run = submit(path, embedded.url, "--part-mb", 2.5 * len(leaf()) / 1e6)
    assert (run.code, run.lines[0]["error"]["code"]) == (1, "unsafe_path")
    assert [batch["total"] for batch in batches(api)] == [2, 1]
    together = submit(path, embedded.url, "--same-plant", "--part-leaves", 1)
    assert [(line["plant_id"], len(line["paths"])) for line in together.lines] == [(None, 3)]


def test_a_cut_upload_is_sent_again_and_one_whose_answer_was_lost_is_not(embedded, api, scans):
    with run_relay(embedded, "cut", "pass", "unanswered") as relay:
        run = submit(scans, relay.url, "--part-leaves", 2)
    assert (run.code, relay.delivered) == (0, 3), run.messages
    assert_each_scan_once(run.lines, api, scans)


def test_after_an_outage_the_rest_is_sent_with_the_model_that_began(embedded, api, scans):
    models = embedded.deployment.models
    first_model = models.active_id()
    with run_relay(embedded, "pass", "down") as relay:
        options = (relay.url, "--part-leaves", 2, "--patience", 0)
        stopped = submit(scans, *options)
        assert (stopped.code, stopped.data) == (2, b"")
        assert "--resume" in stopped.messages
        relay.down = False
        assert "add --resume" in submit(scans, *options).error
        assert "have changed" in submit(scans, *options, "--resume", "--confidence", 0.5).error
        shutil.copy(scans / "0.jpg", extra := scans / "00.jpg")
        assert "have changed" in submit(scans, *options, "--resume").error
        extra.unlink()

        models.activate(models.add(starter_variant("activated meanwhile"))[0])
        try:
            run = submit(scans, *options, "--resume")
        finally:
            models.roll_back()
    assert (run.code, relay.delivered) == (0, 3)
    assert_each_scan_once(run.lines, api, scans)
    assert {line["model"] for line in run.lines} == {first_model}


def test_ctrl_c_leaves_no_results_and_resume_finishes_even_a_cancelled_part(
    embedded, api, scans, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path))
    held = HeldLeaf(tmp_path)
    (scans / "0.jpg").write_bytes(held.data)
    output = tmp_path / "results.jsonl"
    with run_relay(embedded) as relay:
        options = ["--url", relay.url, "--part-leaves", "1", "-o", output]
        with subprocess.Popen(
            [LEAFSET, "submit", scans, *options],
            stderr=subprocess.PIPE,
            # A test run that was started in the background ignores SIGINT, as would its child.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process:
            try:
                held.wait_until_held()
                eventually(lambda: relay.delivered >= 3)
                process.send_signal(signal.SIGINT)
                messages = process.communicate(timeout=PATIENCE_SECONDS)[1].decode()
                assert api.post(f"/v1/batches/{batches(api)[0]['id']}/cancel").is_success
            finally:
                process.kill()
                held.let_go()
        assert (process.returncode, output.exists()) == (130, False)
        assert "--resume" in messages and "Traceback" not in messages
        assert leafset("submit", scans, *options, "--resume").code == 0
    assert relay.delivered == 5
    assert_each_scan_once(list(map(json.loads, output.read_text().splitlines())), api, scans)


def test_a_plant_deleted_on_the_service_keeps_its_place(embedded, api, scans):
    before = submit(scans, embedded.url).lines
    api.delete(f"{IDENTIFICATIONS}/{before[1]['id']}")
    after = submit(scans, embedded.url, "--resume").lines
    assert after.pop(1)["error"]["code"] == "deleted"
    assert after == [before[0], *before[2:]]


@pytest.fixture(scope="module")
def cramped():
    with run_embedded(max_client_backlog=2, bulk_slots=1) as service:
        yield service


# The gateway leaves a long manifest unread, and counts the zip's entries instead.
@pytest.mark.parametrize("note_length", [1, 60_000])
def test_a_full_backlog_is_waited_out(cramped, scans, tmp_path, monkeypatch, note_length):
    notes = {f"note {number}": "n" * note_length for number in range(10)}
    rows = [["path", *notes], *([f"{number}.jpg", *notes.values()] for number in range(2))]
    (manifest := scans / "two.csv").write_text("\n".join(map(",".join, rows)))
    held, key = HeldLeaf(tmp_path), cramped.new_key()
    monkeypatch.setenv("LEAFSET_API_KEY", key)
    api = cramped.connect(key)
    occupant = post(api, held.data, wait=0).headers["Location"]

    def make_room(_seconds):
        held.let_go()
        finished(api, occupant)

    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=make_room))
    run = submit(manifest, cramped.url)
    assert run.code == 0 and "again in 5 s" in run.messages, run.messages
    assert [batch["done"] for batch in batches(api)] == [len(run.lines)] == [2]


def test_what_cannot_start_is_refused_in_one_line(embedded, api, scans, monkeypatch):
    assert "--url must look like" in submit(scans, "localhost:8000").error
    with run_relay(embedded) as relay:
        relay.down = True
        assert "cannot reach" in submit(scans, relay.url).error
    assert "there is no model oaks" in submit(scans, embedded.url, "--model", "oaks").error
    assert "no such file" in submit(scans / "absent", embedded.url).error
    monkeypatch.setenv("LEAFSET_API_KEY", "leafset_0_0")
    assert "LEAFSET_API_KEY" in submit(scans, embedded.url).error
    assert batches(api) == []


def test_pages_and_an_archives_title_are_told_as_identify_tells_them(embedded, api, tmp_path):
    page = Image.open(io.BytesIO(leaf())).resize((450, 600))
    # Large enough for the service to pass on a working copy in its place.
    (scan := tmp_path / "two.tif").write_bytes(
        encoded(page, "TIFF", save_all=True, append_images=[page])
    )
    options = ("--format", "dwca", "--title", "Oaks", "--licence", "CC0")
    for command in (["identify"], ["submit", "--url", embedded.url]):
        run = leafset(*command, scan, *options)
        assert run.code == 2
        assert "GBIF also needs: --contact." in run.messages
        with zipfile.ZipFile(io.BytesIO(run.data)) as archive:
            assert b"<title>Oaks</title>" in archive.read("eml.xml")
            assert b"has 2 pages" in archive.read("occurrence.txt")


@pytest.mark.parametrize("share", ["auto", 0.3])
def test_the_unknown_share_of_all_parts_is_that_of_identify(embedded, api, scans, share):
    for number in range(5, 10):
        (scans / f"{number}.jpg").write_bytes(leaf(number))
    local = leafset("identify", scans, "--format", "jsonl", "--unknown-share", share)
    remote = submit(scans, embedded.url, "--unknown-share", share, "--part-leaves", 4)
    [assumed] = {line["unknown_share"] for line in local.lines}
    assert assumed == share or assumed > 0.34
    assert [line["unknown_share"] for line in remote.lines] == [assumed] * 10
    estimates = [
        [
            int(figure)
            for figure in re.search(r"(\d+)%.*\((\d+)% to (\d+)%\)", run.messages).groups()
        ]
        for run in (local, remote)
    ]
    assert estimates[1] == pytest.approx(estimates[0], abs=1)


def test_a_checklist_and_observations_reach_the_service(embedded, api, scans, tmp_path):
    (manifest := scans / "m.csv").write_text(
        "path,date,organ\n0.jpg,03/04/2024,scan\n1.jpg,25/04/2024,\n"
    )
    (checklist := tmp_path / "park.txt").write_text("Quercus ilex\nOlea europaea\nPlanta nova\n")
    api.put("/v1/checklists/park", json=["Ginkgo biloba"])
    chosen = ("--checklist", checklist, "--latitude", 43.5, "--longitude", 3.5)
    sent = submit(manifest, embedded.url, *chosen, "--part-leaves", 1, "--model", "starter")
    local = leafset("identify", manifest, *chosen, "--groups", "--format", "jsonl")
    free = {"id": None, "checklist": None}
    assert [line | free for line in sent.lines] == [comparable(x) | free for x in local.lines]
    assert [line["date"] for line in sent.lines] == ["2024-04-03", "2024-04-25"]
    assert "Planta nova" in sent.messages
    name = sent.lines[0]["checklist"]
    counts = {each["name"]: each["count"] for each in api.get("/v1/checklists").json()["items"]}
    assert counts == {"park": 1, name: 3}

    assert submit(manifest, embedded.url, "--checklist", name).lines[0]["checklist"] == name
    checklist.write_text("Olea europaea\n")
    changed = submit(manifest, embedded.url, *chosen, "--part-leaves", 1, "--resume")
    assert "have changed" in changed.error


@pytest.mark.parametrize(
    ("column", "stored"), [("licence=Droits", "CC BY-SA 4.0"), ("licence=", "CC BY 4.0")]
)
def test_photos_get_the_licence_that_was_read_and_places_are_exact_when_asked(
    embedded, api, scans, tmp_path, column, stored
):
    (sheet := scans / "m.csv").write_text(
        "path,plant_id,licence,Droits,lat,lon,Rote Liste\n"
        "0.jpg,a,CC0,CC BY-SA 4.0,43.61234,3.1,\n1.jpg,b,CC0,,12.34567,3.2,stark\n"
    )
    run = leafset(
        *("submit", sheet, "--url", embedded.url, "-o", archive := tmp_path / "a.zip"),
        *("--column", column, "--photo-licence", "cc-by-4.0"),
        *("--exact-places", "--sensitive-column", "Rote Liste"),
    )
    assert "1 exact, 1 withheld" in run.messages
    text = zipfile.Path(archive, "occurrence.txt").read_text()
    assert "43.61234" in text and "12.34567" not in text
    plants = api.get(IDENTIFICATIONS).json()["items"]
    assert {x["external_id"]: x["licence"] for x in plants} == {"a": stored, "b": "CC BY 4.0"}

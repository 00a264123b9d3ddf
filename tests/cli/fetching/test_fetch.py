"""`leafset fetch`, against stand-ins on loopback."""

import gzip
import shutil
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from leafset.datasets.reader import open_collection
from leafset.imaging.decode import decode_image
from leafset.model.file import load_model
from leafset.workflows.enrichment import fetched_details
from leafset_cli.fetching import gbif, web
from tests.support.command import csv_rows, leafset
from tests.support.exports import (
    CC_BY_ND,
    gbif_download,
    inaturalist_csv,
    medium,
    observation,
    occurrence,
    write_export,
)
from tests.support.pictures import encoded
from tests.support.processes import eventually
from tests.support.stand_ins import (
    BACKBONE,
    CATALOGUE_OF_LIFE,
    MATCH,
    SEARCH,
    Answer,
    col_key,
    page,
    photo,
    run_stand_in,
)

SPECIES = {0: "Quercus picta", 100: "Salix picta", 200: "Acer pictum"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def export(site, tmp_path):
    """Three species of six observations."""
    rows = [observation(at + n, name, site.url) for at, name in SPECIES.items() for n in range(6)]
    return write_export(tmp_path, rows)


@pytest.fixture
def fetch_all(site, folder):
    return lambda *arguments: leafset("fetch", "-o", folder, "--rate", 1000, *arguments)


@pytest.fixture
def fetch(fetch_all):
    """Only the photos."""
    return lambda *arguments: fetch_all(*arguments, "--no-enrich")


def listing(tmp_path, addresses, species="Quercus picta"):
    lines = ["url,species", *(f"{address},{species}" for address in addresses)]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    return tmp_path / "list.csv"


def packed(body, times):
    for _ in range(times):
        body = gzip.compress(body)
    return Answer(200, body, (("Content-Encoding", ", ".join(["gzip"] * times)),))


def download(site, tmp_path, species, keys, species_key):
    """From GBIF, with a photo for each of `keys`."""
    records = [occurrence(key, species=species, speciesKey=species_key) for key in keys]
    media = [medium(key, f"{site.url}/photos/{key}/original.jpg") for key in keys]
    (place := tmp_path / species).mkdir()
    for name in ("occurrence.txt", "multimedia.txt"):
        (place / name).write_bytes(gbif_download(records, media)[name])
    return place


def checklist(tmp_path, *names):
    (tmp_path / "names.txt").write_text("\n".join(names), encoding="utf-8")
    return "--checklist", tmp_path / "names.txt"


def manifest(folder):
    return csv_rows((folder / "manifest.csv").read_bytes())


def reported(folder, key):
    rows = csv_rows((folder / "fetch-report.csv").read_bytes())
    return {row[key].rpartition("/")[2]: row["code"] for row in rows if row[key]}


def trainable(folder):
    """How many photos of each species training finds, with no complaint."""
    with open_collection([folder], labelled=True) as collection:
        assert not collection.notices
        assert not [leaf.problem for leaf in collection.leaves if leaf.problem]
        return Counter(leaf.species for leaf in collection.leaves)


def test_two_commands_lead_from_an_export_to_a_model(fetch_all, export, site, folder, tmp_path):
    site.add_species("Acer pictum", 30, vernaculars=[("fra", "Érable peint")])
    finished = fetch_all(export, "--max-per-species", 4, "--contact", "me@example.org")
    assert "(not_enriched): Salix picta: GBIF has no such name" in finished.messages
    assert (finished.code, finished.data) == (0, b"")
    assert "Chose 12 photos of 3 species, about 1.8 MB to download" in finished.messages
    assert "6 beyond the limit" in finished.messages
    assert len(site.asked("/photos")) == 12
    (agent,) = {request.agent for request in site.requests}
    assert agent.startswith("Leafset/") and "me@example.org" in agent
    for row in manifest(folder):
        number = int(row["plant_id"].removeprefix("inaturalist:"))
        assert (folder / row["path"]).read_bytes() == photo(number)
        assert (row["observer"], row["licence"]) == (f"user{number}", "CC BY-NC")

    names = folder / "fetch-names.txt"
    assert names.read_text().splitlines() == sorted(SPECIES.values())
    assert "--names" in finished.messages

    trained = leafset("train", folder, "-o", tmp_path / "region.leafset")
    assert trained.code == 0 and "fetch-" not in trained.messages
    model = load_model(tmp_path / "region.leafset")
    assert {each.name: each.leaves for each in model.species} == dict.fromkeys(SPECIES.values(), 4)
    maple = model.species[0]
    assert (maple.common_name, maple.common_names) == ("Chêne peint", {"fr": ("Érable peint",)})
    assert (maple.gbif_id, maple.col_id) == ("30", col_key(30))


def test_a_dry_run_prints_the_plan_and_touches_nothing(fetch_all, export, site, folder, tmp_path):
    names = checklist(tmp_path, "Acer pictum", "Tilia picta")
    finished = fetch_all(export, "--dry-run", "--max-per-species", 4, *names)
    assert [list(row.values()) for row in finished.rows] == [["Acer pictum", "0", "6", "4", "4"]]
    assert "12 of a species that is not on the checklist" in finished.messages
    assert "Tilia picta: it has no photo" in finished.messages
    assert (finished.code, site.requests, folder.exists()) == (0, [], False)


def test_a_rerun_takes_only_what_is_missing_and_keeps_edits(fetch, export, site, folder):
    fetch(export, "--max-per-species", 2)
    first = manifest(folder)
    edited = (folder / "manifest.csv").read_text("utf-8-sig").replace(",", ";")
    edited = edited.replace("image_url\n", "image_url;note\n").replace("m.jpg\n", "m.jpg;seen\n")
    (folder / "manifest.csv").write_bytes(edited.encode("cp1252"))
    (folder / first[0]["path"]).unlink()
    assert fetch(export, "--max-per-species", 5).code == 0
    assert len(site.requests) == 6 + 1 + 9
    assert trainable(folder) == dict.fromkeys(SPECIES.values(), 5)
    kept = [row for row in manifest(folder) if row.pop("note") == "seen"]
    assert kept == first[1:]

    finished = fetch(export, "--max-per-species", 1, "--licences", "CC0")
    assert "keeps 15 earlier photos under other licences" in finished.messages
    (folder / "manifest.csv").unlink()
    fetch(export, "--max-per-species", 5)
    assert (len(site.requests), trainable(folder).total()) == (16, 15)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_fetch_can_be_trained_on_and_resumed(stop, fetch, export, site, folder):
    released = threading.Event()
    for number in (0, 100):
        site.script[f"/photos/{number}/medium.jpg"] = [Answer(wait_for=released)]
    program = "import signal; signal.signal(2, signal.default_int_handler); "
    program += "from leafset_cli.main import main; main()"
    command = [sys.executable, "-c", program, "fetch", export, "-o", folder, "--rate", "1000"]
    command.append("--no-enrich")
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            eventually(lambda: len([*folder.glob("*/*.jpg")]) == 16, "all but the stalled photos")
            assert "another fetch is writing" in fetch(export).messages
            process.send_signal(getattr(signal, stop))
            messages = process.communicate(timeout=20)[1].decode()
        finally:
            process.kill()
            released.set()
    if stop == "SIGINT":
        assert process.returncode == 130
        assert messages.endswith("Run the same command again to go on.\n")
    assert trainable(folder).total() == 16
    assert fetch(export).code == 0
    assert (trainable(folder).total(), len(site.requests)) == (18, 20)


def test_a_bad_link_fails_alone_and_passing_trouble_is_outlasted(fetch, site, folder, tmp_path):
    def redirect(target):
        return Answer(302, headers=(("Location", target),))

    image = photo(1)
    failing = {
        "gone": ([Answer(404)], "dead_link"),
        "forbidden": ([Answer(403)], "dead_link"),
        "page": (
            [Answer(200, b"<html>Sign in", (("Content-Type", "image/jpeg"),))],
            "not_an_image",
        ),
        "loop": ([redirect("/loop")] * 20, "dead_link"),
        "to-a-file": ([redirect(f"file://{tmp_path}/list.csv")], "not_http"),
        "declared-huge": ([Answer(200, image, length=10**9)], "file_too_large"),
        "endless": ([Answer(200, image * 200, length=None)], "file_too_large"),
        "packed-thrice": ([packed(image, 3)], "server_error"),
        "badly-packed": (
            [Answer(200, image, (("Content-Encoding", "gzip"),))] * 9,
            "connection_lost",
        ),
        "always-cut": ([Answer(200, image[:500], length=len(image))] * 9, "connection_lost"),
        "damaged": ([Answer(200, image[:-2000])] * 9, "truncated_image"),
        "broken": ([Answer(500)] * 9, "server_error"),
        "icon": ([Answer(200, encoded(np.zeros((8, 8, 3), np.uint8)))], "image_too_small"),
    }
    passing = {
        "moved": [redirect("/files/1.jpg")],
        "packed": [packed(image, 1)],
        "packed-twice": [packed(image, 2)],
        "cut": [Answer(200, image[:500], length=len(image)), Answer(200, image)],
        "cut-unnoticed": [Answer(200, image[:2000], length=None), Answer(200, image)],
        "hung-up": ["hang up", Answer(503), Answer(429), Answer(200, image)],
        "mislabelled": [Answer(200, image, (("Content-Type", "text/html"),))],
    }
    scripts = passing | {name: answers for name, (answers, _) in failing.items()}
    site.script.update({f"/{name}": answers for name, answers in scripts.items()})
    finished = fetch(listing(tmp_path, [f"{site.url}/{name}" for name in scripts]), "--max-mb", 0.5)
    assert finished.code == 1
    assert reported(folder, "image_url") == {name: code for name, (_, code) in failing.items()}
    assert trainable(folder).total() == len(passing)
    assert {path.read_bytes() for path in folder.glob("*/*.jpg")} == {image}
    assert len(site.asked("/gone")) == 1


@pytest.mark.parametrize("times", [1, 2])
def test_a_reply_is_not_unpacked_past_its_limit(times, fetch, site, folder, tmp_path):
    site.script["/bomb"] = [packed(bytes(40_000_000), times)]
    source = listing(tmp_path, [f"{site.url}/bomb"])
    fetch(source, "--dry-run")
    tracemalloc.start()
    try:
        fetch(source, "--max-mb", 1)
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()
    assert reported(folder, "image_url") == {"bomb": "file_too_large"}


def test_spares_take_the_place_of_dead_links_but_not_without_end(fetch, site, folder, tmp_path):
    dead = [f"{site.url}/dead/{number}" for number in range(100)]
    alive = [f"{site.url}/files/{number}.jpg" for number in range(5)]
    assert fetch(listing(tmp_path, dead), "--max-per-species", 1).code == 2
    assert len(site.requests) == 23
    fetch(listing(tmp_path, dead[:15] + alive), "--max-per-species", 4)
    assert trainable(folder).total() == len(site.asked("/files")) == 4


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_and_the_rate_are_kept_to(as_date, fetch, site, tmp_path):
    asked = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
    earliest = time.monotonic() + 1
    site.script["/files/0.jpg"] = [Answer(429, headers=(("Retry-After", asked),))]
    source = listing(tmp_path, [f"{site.url}/files/{number}.jpg" for number in range(3)])
    assert fetch(source, "--rate", 5).code == 0
    assert site.asked("/files/0.jpg")[1].time >= earliest
    assert site.requests[-1].time >= earliest - 1 + 3 / 5


def test_a_host_that_is_gone_or_busy_for_long_is_left_for_a_later_run(
    fetch, site, folder, tmp_path
):
    with run_stand_in() as gone:
        pass
    with run_stand_in() as busy:
        long_pause = Answer(429, headers=(("Retry-After", "7200"),))
        busy.script.update({f"/b{number}": [long_pause] for number in range(12)})
        addresses = [*(busy.url + path for path in busy.script), f"{site.url}/files/1.jpg"]
        finished = fetch(listing(tmp_path, [*addresses, f"{gone.url}/g"]), "--patience", 0)
    assert "asks for a pause of 120 minutes" in finished.messages
    assert len(busy.requests) <= 4
    assert Counter(reported(folder, "image_url").values()) == {
        "host_busy": 12,
        "host_unreachable": 1,
    }
    assert trainable(folder).total() == 1


def test_an_outage_is_waited_out_and_costs_no_tries(fetch, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "_PATIENCE_WITH_STRANGERS", 0)
    statuses = [503, 200]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(photo(1))

    def answer_around_an_outage():
        with before:
            before.handle_request()
        time.sleep(1)
        with HTTPServer(before.server_address, Handler) as after:
            after.handle_request()

    before = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=answer_around_an_outage, daemon=True).start()
    assert fetch(listing(tmp_path, [f"http://127.0.0.1:{before.server_port}/a.jpg"])).code == 0
    assert trainable(folder).total() == 1


def test_a_host_that_keeps_failing_is_not_asked_for_every_photo(fetch, site, folder, tmp_path):
    site.script.update({f"/down{number}": [Answer(503)] * 9 for number in range(40)})
    assert fetch(listing(tmp_path, [site.url + path for path in site.script])).code == 2
    assert len(reported(folder, "image_url")) == 40
    assert len({request.path for request in site.requests}) <= 12


def test_photos_come_at_a_moderate_size(fetch, site, folder, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (500, 2000, 3), np.uint8)
    site.script["/scan.png"] = [Answer(200, encoded(noise))]
    site.script["/photos/3/medium.jpg"] = [Answer(404)]
    paths = ["/photos/1/original.jpg", "/photos/2/square.jpg", "/photos/3/large.jpg", "/scan.png"]
    assert fetch(listing(tmp_path, [site.url + path for path in paths])).code == 0
    medium = {f"/photos/{number}/medium.jpg" for number in (1, 2, 3)}
    assert {request.path for request in site.requests} == {*medium, *paths[2:]}
    (scan,) = [folder / row["path"] for row in manifest(folder) if "scan" in row["image_url"]]
    assert (scan.suffix, decode_image(scan.read_bytes()).shape) == (".jpg", (250, 1000, 3))


def test_names_from_the_data_stay_inside_the_folder_and_stay_text(fetch, site, folder, tmp_path):
    names = ["../../up", "/root", "C:\\x", "..", ".hidden", "CON", "=1+1", "葉" * 300, "__MACOSX"]
    lines = [f"{site.url}/files/{n}.jpg,{name},{name},{name}" for n, name in enumerate(names)]
    source = tmp_path / "list.csv"
    source.write_text("\n".join(["url,species,plant_id,observer", *lines]), encoding="utf-8")
    assert fetch(source).code == 0
    assert set(tmp_path.iterdir()) == {source, folder}
    assert len([*folder.glob("[!.]*/[!.]*.jpg")]) == trainable(folder).total() == len(names)
    assert not [cell for row in manifest(folder) for cell in row.values() if cell.startswith("=")]


def test_a_checklist_is_matched_and_each_doubt_is_reported(fetch, site, folder, tmp_path):
    site.add_species("Quercus picta", 10)
    site.add_species("Quercus vetus", 11, accepted=("Quercus picta", 10))
    site.add_species("Salix vetus", 21, accepted=("Salix picta", 20))
    site.add_species("Acer pictum", 30, asked_as="Acer piktum", matched=("VARIANT", 95))
    site.add_species("Tilia", 40, asked_as="Tilia nova", matched=("HIGHERRANK", 94), rank="GENUS")
    site.add_species("Ulmus picta", 50)
    site.add_species("Pinus picta", 60, asked_as="Pinus alta", matched=("VARIANT", 60))
    site.add_species("Rosa alta", 71, accepted=("Rosa picta", 70), status="AMBIGUOUS_SYNONYM")
    site.names[CATALOGUE_OF_LIFE]["Rosa bis"] = {
        "diagnostics": {
            "matchType": "NONE",
            "processingFlags": ["MULTIPLE_MATCHES_SAME_CONFIDENCE"],
        }
    }
    for key, taxon in ((1, 10), (101, 20), (201, 30), (301, 40), (302, 60)):
        site.add_record(key, taxon)
    site.add_record(2, 10, countryCode="AU")
    site.add_record(3, 10, basisOfRecord="PRESERVED_SPECIMEN")
    site.add_record(4, 10, media=[])
    site.add_record(5, 50, licence=CC_BY_ND)

    names = checklist(tmp_path, *site.names[CATALOGUE_OF_LIFE], "Nulla nulla")
    finished = fetch(*names, "--country", "nz")
    assert finished.code == 1
    assert trainable(folder) == dict.fromkeys(SPECIES.values(), 1)
    assert reported(folder, "name") == {
        **{"Quercus vetus": "synonym", "Salix vetus": "synonym", "Acer piktum": "inexact_match"},
        **dict.fromkeys(
            ["Tilia nova", "Pinus alta", "Rosa bis", "Rosa alta", "Nulla nulla"], "not_matched"
        ),
        "Ulmus picta": "no_photos",
    }
    assert "Tilia nova: GBIF matches it only to the genus Tilia" in finished.messages
    keys = [request.query["taxonKey"][0] for request in site.asked(SEARCH)]
    assert keys == [*map(col_key, (10, 20, 30, 50))]
    assert {x.query["checklistKey"][0] for x in site.asked("/v")} == {CATALOGUE_OF_LIFE}
    row = manifest(folder)[-1]
    assert (row["species"], row["gbif_id"], row["plant_id"]) == ("Salix picta", "20PQL", "gbif:101")
    assert (row["observer"], row["credit"]) == ("Recorder 101", "Creator 101")
    assert (row["licence"], row["latitude"], row["date"]) == ("CC BY 4.0", "-41.5", "2021-06-02")

    fetch(*names, "--country", "NZ", "--herbarium")
    assert Counter(row["organ"] for row in manifest(folder)) == {"": 3, "sheet": 1}


def test_gbifs_pages_are_followed_through_trouble_to_their_end(fetch, site, tmp_path):
    site.add_species("Quercus picta", 10)
    for key in range(700):
        site.add_record(key, 10, **({} if key % 100 == 99 else {"licence": ""}))
    elsewhere = f"{MATCH}?scientificName=Quercus+picta&checklistKey={CATALOGUE_OF_LIFE}"
    site.script[MATCH] = [Answer(301, headers=(("Location", elsewhere),))]
    site.script[SEARCH] = [
        *(Answer(429), Answer(200, b'{"offset": 0, "res', length=5000), None),
        *(page([], False, 300), Answer(200, b"<html>Maintenance"), "hang up"),
    ]
    finished = fetch(*checklist(tmp_path, "Quercus picta"), "--dry-run")
    assert (finished.code, finished.rows[0]["available"]) == (0, "7")
    offsets = [int(request.query["offset"][0]) for request in site.asked(SEARCH)]
    assert offsets == [0, 0, 0, 300, 300, 300, 300, 600]


def test_paging_stops_at_the_end_at_empty_pages_and_before_deep_offsets(fetch, site, tmp_path):
    def pages(*answers):
        site.script[SEARCH], site.requests = list(answers), []
        fetch(*checklist(tmp_path, "Quercus picta"), "--dry-run")
        queries = [request.query for request in site.asked(SEARCH)]
        return [(int(query["offset"][0]), int(query["limit"][0])) for query in queries]

    site.add_species("Quercus picta", 10)
    for key in range(1000):
        site.add_record(key, 10)
    assert pages() == [(0, 300), (300, 300), (600, 300), (900, 300)]
    assert pages(page([], True)) == [(0, 300)]
    assert [offset for offset, _ in pages(*[page([], False)] * 9)] == [0, 0, 300, 300]
    assert pages(*[page([{"key": 1}] * 300, False)] * 50)[-2:] == [(9600, 300), (9900, 100)]


@pytest.mark.parametrize("count", [1500, 15_000])
def test_records_come_from_the_whole_year_though_gbif_sorts_them(
    count, fetch, site, folder, tmp_path
):
    site.add_species("Quercus picta", 10)
    for key in range(count):
        month = 1 + 12 * key // count
        image = {"license": "CC0", "identifier": f"{site.url}/files/{key % 2}.jpg?{key}"}
        site.add_record(key, 10, month=month, eventDate=f"2021-{month:02}-01", media=[image])
    assert fetch(*checklist(tmp_path, "Quercus picta"), "--max-per-species", 30).code == 0
    assert len({row["date"] for row in manifest(folder)}) >= 9
    assert len(site.asked(SEARCH)) <= 17


@pytest.mark.parametrize("searched_first", [False, True])
def test_downloads_and_searches_do_not_split_a_species(
    searched_first, fetch_all, site, folder, tmp_path
):
    site.add_species("Sorbus picta", 11, accepted=("Aria picta", 10), only_in=CATALOGUE_OF_LIFE)
    site.add_species("Aria picta", 10, only_in=CATALOGUE_OF_LIFE)
    site.add_species("Sorbus picta", 11, only_in=BACKBONE)
    site.add_species("Aria picta", 10, accepted=("Sorbus picta", 11), only_in=BACKBONE)
    site.add_record(1, 10)
    names = checklist(tmp_path, "Sorbus picta")
    earlier = download(site, tmp_path, "Sorbus picta", [1, 2], 11)
    current = download(site, tmp_path, "Aria picta", [3, 4, 5], col_key(10))
    sources = [[earlier], names, [current, *names]]
    for source in [names, [current], [earlier]] if searched_first else sources:
        assert fetch_all(*source, "--max-per-species", 4).code == 0
    name = "Aria picta" if searched_first else "Sorbus picta"
    assert trainable(folder) == {name: 4}
    assert (folder / "fetch-names.txt").read_text().splitlines() == [name]
    assert {row["gbif_id"] for row in manifest(folder)} == {"11"}


def test_a_list_of_synonyms_finds_its_species_in_a_download(fetch_all, site, folder, tmp_path):
    site.add_species("Sorbus picta", 11, accepted=("Aria picta", 10))
    source = download(site, tmp_path, "Aria picta", [1], col_key(10))
    assert fetch_all(source, *checklist(tmp_path, "Sorbus picta")).code == 0
    assert trainable(folder) == {"Aria picta": 1}
    assert (folder / "fetch-names.txt").read_text().splitlines() == ["Aria picta"]
    assert reported(folder, "name") == {"Sorbus picta": "synonym"}


def test_details_that_fail_cost_no_photo_and_come_with_the_next_fetch(
    fetch_all, export, site, folder, tmp_path
):
    for key, name in {**SPECIES, 300: "Tilia picta"}.items():
        site.add_species(name, key + 1, vernaculars=[("eng", f"Tree {key}")])
    site.add_record(7, 301)
    arguments = export, "--max-per-species", 1, *checklist(tmp_path, *site.names[BACKBONE])
    site.script[MATCH] = [Answer(404)] * 3
    finished = fetch_all(*arguments)
    assert (finished.code, trainable(folder).total()) == (0, 3)
    assert "answered 404 Not Found; fetch again later" in finished.messages

    site.script["/v1/species/1/vernacularNames"] = [Answer(500)] * 4
    assert fetch_all(*arguments).code == 0
    site.requests.clear()
    fetch_all(*arguments)
    assert {x.query["scientificName"][0] for x in site.asked(MATCH)} == {"Quercus picta"}
    archive = Path(shutil.make_archive(folder, "zip", tmp_path, folder.name))
    with open_collection([archive], labelled=True) as collection:
        details = fetched_details(collection.leaves)
    assert details["quercus picta"].species.common_name == "Tree 0"
    assert [(key, x.pictures[0][1].credit) for key, x in details.items() if x.pictures] == [
        ("tilia picta", "Creator 7")
    ]


def test_a_photo_that_another_species_claims_later_loses_its_label(fetch, site, folder, tmp_path):
    def fetched(*rows):
        shared = {"image_url": f"{site.url}/photos/1/medium.jpg"}
        fetch(write_export(tmp_path, [observation(*row, **shared) for row in rows]))
        return [row["species"] for row in manifest(folder)]

    assert fetched((1, "Hedera picta")) == fetched((1, "Salix picta")) == ["Hedera picta"]
    assert fetched((2, "Quercus picta")) == [""]
    assert reported(folder, "image_url") == {"medium.jpg": "shared_photo"}


def test_only_a_plain_list_is_taken_whole_and_no_licence_passes_unsaid(
    fetch, site, folder, tmp_path
):
    def chosen(header, *flags):
        names = ["Quercus picta", "Quercus", ""]
        rows = [f"{site.url}/files/{n}.jpg,{name},x" for n, name in enumerate(names)]
        (tmp_path / "list.csv").write_text("\n".join([header, *rows]))
        finished = fetch(tmp_path / "list.csv", "--dry-run", *flags)
        return len(finished.rows), "(unknown_licences)" in finished.messages

    assert chosen("url,species,observer") == (3, True)
    assert chosen("url,species,validated_by") == (1, True)
    assert chosen("associatedMedia,scientificName,occurrenceID") == (1, True)
    assert chosen("image_url,scientific_name,id") == (1, True)
    assert chosen("url,species,validated_by", "--own-photos") == (3, False)


@pytest.mark.parametrize("other", ["id", "observed_on", "taxon_family_name"])
def test_an_inaturalist_export_of_few_columns_must_state_licences(
    other, fetch, site, folder, tmp_path
):
    rows = [observation(1, site=site.url), observation(2, "Quercus", site.url)]
    source = tmp_path / "few.csv"
    source.write_text(inaturalist_csv(rows, [other, "image_url", "scientific_name"]), newline="")
    assert "add the column license" in fetch(source).error
    assert "licences of its photos are unknown" in fetch(source, "--licences", "any").messages
    assert [(x["species"], x["licence"]) for x in manifest(folder)] == [
        ("Quercus picta", "Not stated")
    ]


def test_gbif_is_asked_slowly_and_not_again_after_an_outage(fetch, site, tmp_path, monkeypatch):
    monkeypatch.setattr(gbif, "REQUESTS_PER_SECOND", 10)
    for key, name in SPECIES.items():
        site.add_species(name, key + 1)
        site.add_record(key, key + 1)
    site.script[SEARCH] = [None, Answer(503, headers=(("Retry-After", "3600"),))]
    names, started = checklist(tmp_path, *SPECIES.values()), time.monotonic()
    finished = fetch(*names)
    assert finished.code == 2 and "asks for a pause of 60 minutes" in finished.messages
    assert site.requests[3].time >= started + 3 / 10
    site.requests.clear()
    assert fetch(*names).code == 0
    assert (len(site.asked(MATCH)), len(site.asked(SEARCH))) == (1, 2)


def test_mistakes_are_refused_before_anything_is_asked(fetch, export, site, folder, tmp_path):
    own = listing(tmp_path, [f"{site.url}/files/1.jpg"])
    names = checklist(tmp_path, "Quercus picta")
    refusals = {
        "give an export as SOURCE": [],
        "there is no such file": [tmp_path / "typo.csv"],
        "two-letter ISO code": [*names, "--country", "France"],
        "must start with http": [*names, "--gbif-url", "gbif"],
        "no countryCode column": [export, "--country", "FR"],
        "'MIT' is no licence": [export, "--licences", "MIT"],
        "no column of scientific names": [export, "--column", "species="],
        "states no licences": [own, "--licences", "CC0"],
        "no column 'Link' for url": [own, "--column", "url=Link"],
    }
    for advice, arguments in refusals.items():
        assert advice in fetch(*arguments).error
    assert "give -o FOLDER" in leafset("fetch", export).error
    assert not folder.exists()

    folder.mkdir()
    (folder / "manifest.csv").write_text("path,species\nmine.jpg,Acer pictum\n")
    assert "that fetch did not write" in fetch(own).messages
    assert "would write over" in fetch(folder / "manifest.csv").error
    assert [path.read_text() for path in folder.iterdir()] == [
        "path,species\nmine.jpg,Acer pictum\n"
    ]
    assert not site.requests


def test_a_report_that_someone_wrote_in_is_kept(fetch, site, folder, tmp_path):
    lost = listing(tmp_path, [f"{site.url}/nowhere.jpg"])
    for _ in range(2):
        assert "is not overwritten" not in fetch(lost).messages
    report = folder / "fetch-report.csv"
    report.write_bytes(notes := report.read_bytes() + b"asked the author")
    assert "is not overwritten" in fetch(lost).messages
    assert report.read_bytes() == notes

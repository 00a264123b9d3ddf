"""A photo's own place and date on the service: who sees them, and what overrules them."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from leafset.model.places import cell_of
from leafset.observations.observation import Observation
from tests.support.api import IDENTIFICATIONS, finished, identify, leaf, url_of
from tests.support.batches import results, submit_batch
from tests.support.command import leafset
from tests.support.pictures import PHOTOS_OWN, encoded, gps_of, taken_at
from tests.support.receiver import run_receiver
from tests.support.trained import (
    BASE,
    determine,
    drawn_plant,
    start_training,
    upload_base,
    wait_for_training,
)

BOTH = PHOTOS_OWN | {"from_photo": ["place", "date"]}
NEITHER = dict.fromkeys(PHOTOS_OWN) | {"from_photo": []}


def observed(record):
    return {name: record.get(name) for name in BOTH}


def tells_the_place(data):
    return b"43.6" in data or b"3.879" in data


def test_they_fill_gaps_until_a_person_changes_or_clears_them(api):
    def patched(**changes):
        return observed(api.patch(url_of(plant), json=changes).json())

    plant = identify(api, leaf(0), taken_at(leaf(1), "HEIF"))
    assert observed(plant) == patched(observer="Ann") == BOTH
    assert patched(latitude=44) == BOTH | {"latitude": 44, "from_photo": ["date"]}
    assert patched(latitude=None, longitude=None, date=None) == NEITHER
    assert patched(date="2023") == NEITHER | {"date": "2023"}


def test_they_go_with_their_photo(api):
    plant = identify(api, leaf(0), taken_at(leaf(1)), date="2020")
    assert observed(plant) == BOTH | {"date": "2020", "from_photo": ["place"]}
    assert (
        api.delete(f"{url_of(plant)}/leaves/{plant['leaves'][1]['id']}").json()["latitude"] is None
    )


def test_a_batchs_manifest_comes_first_and_a_large_file_is_read_too(api):
    large = encoded(np.array(Image.open(io.BytesIO(leaf(1))).resize((600, 800))), "PNG")
    files = {"a.jpg": taken_at(leaf(0)), "b.tif": taken_at(large, "TIFF")}
    url = submit_batch(api, files, "path,latitude,longitude\na.jpg,48,2\nb.tif,,\n")
    finished(api, url)
    given = {"latitude": 48, "longitude": 2, "from_photo": ["date"]}
    assert list(map(observed, results(api, url))) == [BOTH | given, BOTH]


def test_only_the_clients_own_keys_see_them_and_nothing_that_is_passed_on(embedded):
    own, public = (embedded.new_client(role, "photo-places") for role in ("client", "identify"))
    sent = identify(public, taken_at(leaf()))
    assert observed(sent) == observed(public.get(url_of(sent)).json()) == NEITHER
    assert observed(own.get(url_of(sent)).json()) == BOTH

    with run_receiver() as receiver:
        plant = identify(own, taken_at(leaf(1)), callback_url=receiver.url)
        assert not tells_the_place(receiver.wait_for(1).body)
    assert not gps_of(own.get(plant["leaves"][0]["thumbnail_url"]).content)

    def unzipped(url, **query):
        archive = zipfile.ZipFile(io.BytesIO(own.get(url, params=query).content))
        return {name: archive.read(name) for name in archive.namelist()}

    determine(own, plant, "Olea europaea")
    image, manifest = unzipped("/v1/training-set").values()
    assert not gps_of(image) and not tells_the_place(manifest)
    for is_exact in (False, True):
        archive = unzipped(IDENTIFICATIONS, format="dwca", exact_places=is_exact, blind=False)
        assert tells_the_place(archive["occurrence.txt"]) == is_exact


def test_submit_keeps_them_out_of_its_archive(embedded, tmp_path, monkeypatch):
    (photo := tmp_path / "a.jpg").write_bytes(taken_at(leaf()))
    monkeypatch.setenv("LEAFSET_API_KEY", embedded.new_key())
    run = leafset("submit", photo, "--url", embedded.url, "-o", tmp_path / "a.zip")
    assert "Withheld for 1 plant: the place or date in its photo" in run.messages
    occurrences = zipfile.Path(tmp_path / "a.zip", "occurrence.txt").read_bytes()
    assert not tells_the_place(occurrences) and b"urn:uuid:" in occurrences


@pytest.mark.thorough
def test_a_training_learns_them(embedded):
    upload_base(embedded)
    api = embedded.new_client("admin")
    for plant in range(3):
        determine(
            api, identify(api, taken_at(drawn_plant("palmate", plant)), model=BASE), "Acer pictum"
        )
    training = wait_for_training(api, start_training(api, base=BASE, holdout=0))
    notes = embedded.deployment.models.load(training["model"]).sample.notes
    assert notes[notes["month"] == 5]["cell"].tolist() == [cell_of(Observation(**PHOTOS_OWN))] * 3

import io
import json
import time
import zipfile

import openpyxl
from playwright.sync_api import expect

from leafset_platform.db.tables import batches
from tests.support.api import IDENTIFICATIONS, HeldLeaf, finished, post
from tests.support.command import csv_rows
from tests.support.pages import (
    MARKUP,
    assert_accessible,
    choose,
    clutter,
    download,
    drawn,
    encoded,
    expect_text_only,
    open_details,
    press,
    rows,
    show,
    show_reason,
    shown_url,
    unfold,
)
from tests.support.zips import zip_bytes

BATCHES = "/v1/batches"
IMAGES = {
    "oak-1.jpg": drawn("lobed", leaf=20),
    "oak-2.jpg": drawn("lobed", plant=1, leaf=20),
    "willow-1.jpg": drawn("lanceolate", leaf=4),
    "willow-2.jpg": drawn("lanceolate", leaf=5),
    "maple.jpg": drawn("palmate", leaf=6),
    "gravel.jpg": encoded(clutter()),
    "torn.jpg": b"not an image",
}
MANIFEST = """path,plant_id,species,locality
oak-1.jpg,001,,Quarry
oak-2.jpg,002,,Quarry
willow-1.jpg,003,Salix picta,River
willow-2.jpg,003,Salix picta,River
maple.jpg,004,Salix picta,Park
gravel.jpg,005,,Path
torn.jpg,006,,Path
"""


def upload(page, name, entries, manifest=None):
    page.goto("/#/collections")
    choose(page, "Choose a zip", {name: zip_bytes(entries)})
    if manifest:
        choose(page, "Add a spreadsheet", {"plants.csv": manifest.encode()})
    press(page, "Upload and identify")
    page.wait_for_url("**/collections/*")


def finished_batch(api, name, filenames):
    """Its files are no images, which costs no encoding."""
    archive = zip_bytes({filename: filename for filename in filenames})
    return finished(api, api.post(BATCHES, files={"archive": (name, archive)}).headers["Location"])


def test_a_collection_is_uploaded_filtered_reviewed_and_exported(page, api):
    upload(page, "herbarium.zip", IMAGES, MANIFEST)
    expect(page.locator(".lead")).to_have_text("Finished: 6 plants, 1 failed")
    doubtful = api.get(IDENTIFICATIONS, params={"needs_review": True}).json()["items"]
    to_review = sorted(plant["external_id"] for plant in doubtful)
    assert {"001", "002", "004", "005", "006"} <= set(to_review)
    expect(rows(page)).to_have_count(6)
    show(page, "To review")
    expect(rows(page)).to_have_count(len(to_review) - 1)
    expect(page.locator(".tile img").first).to_be_visible()
    assert_accessible(page)

    show(page, "Failed 1")
    expect(page.locator(".tile")).to_contain_text(["the file is not an image"])
    show_reason(page, "Label disagrees (1)")
    expect(rows(page)).to_have_text(["004"])
    expect(page.locator(".tile")).to_contain_text("Like Acer pictum")
    page.go_back()
    expect(rows(page)).to_have_text(["006"])
    show(page, "To review")

    open_details(page, "001")
    press(page, "Pick Quercus gemella")
    expect(page.locator(".recorded")).to_be_visible()
    assert api.get(shown_url(page)).json()["determination"]["species"] == "Quercus gemella"
    assert_accessible(page)
    page.get_by_role("link", name="Review from here").click()
    expect(page.locator(".counter")).to_contain_text("1 of")
    page.get_by_role("link", name="← Collection").click()
    show(page, "Named 1")
    page.reload()
    expect(rows(page)).to_have_text(["001"])

    unfold(page, "Other downloads")
    sheet = download(page, "Spreadsheet (CSV)")
    assert sheet.suggested_filename == "herbarium-results.csv"
    exported = {row["plant_id"]: row for row in csv_rows(sheet.path().read_bytes())}
    assert (len(exported), exported["003"]["locality"]) == (6, "River")
    assert exported["001"]["determined_species"] == "Quercus gemella"
    lines = download(page, "JSON Lines").path().read_text().splitlines()
    assert [json.loads(line)["plant_id"] for line in lines] == sorted(exported)
    workbook = io.BytesIO(download(page, "Download for Excel").path().read_bytes())
    assert len(list(openpyxl.load_workbook(workbook).worksheets[0].rows)) == 7
    page.get_by_text("GBIF needs").click()
    page.get_by_label("Title").fill("Trees of the quarry")
    page.get_by_label("Contact").fill("Herbarium <herbarium@example.org>")
    page.get_by_label("Licence").select_option("CC-BY-NC")
    about = zipfile.ZipFile(download(page, "Darwin Core Archive").path()).read("eml.xml").decode()
    for given in ("Trees of the quarry", "herbarium@example.org", "licenses/by-nc/4.0"):
        assert given in about

    def occurrences():
        return zipfile.ZipFile(download(page, "Darwin Core Archive").path()).read("occurrence.txt")

    assert b"Quarry" not in occurrences()
    page.get_by_label("Publish exact places").check()
    expect(page.get_by_text("No plant is marked as sensitive")).to_be_visible()
    assert b"Quarry" in occurrences()
    page.get_by_label("Column that marks sensitive plants").select_option("locality")
    expect(page.get_by_text("Marked as sensitive by: locality (6 plants)")).to_be_visible()
    assert b"Quarry" not in occurrences()
    training = zipfile.ZipFile(download(page, "Training set").path())
    assert sum(name.endswith(".jpg") for name in training.namelist()) == 1

    unfold(page, "Settings")
    page.get_by_role("link", name="Model: drawn").click()
    unfold(page, "About the model")
    expect(page.get_by_text("in the set for 1 of 1 determined plant")).to_be_visible()


def test_a_running_collection_shows_progress_and_can_be_cancelled_and_resumed(phone, tmp_path):
    held = HeldLeaf(tmp_path)
    try:
        upload(phone, "slow.zip", {"slow.jpg": held.data})
        expect(phone.locator(".lead")).to_have_text("Identifying: 0 of 1 plant")
        expect(phone.get_by_role("progressbar")).to_be_visible()
        expect(phone.locator(".tile .note")).to_have_text("Waiting")
        assert_accessible(phone)
        press(phone, "Cancel the rest")
        expect(phone.locator(".tile .note")).to_have_text("Cancelled")
    finally:
        held.let_go()
    press(phone, "Resume")
    expect(phone.locator(".lead")).to_have_text("Finished: 1 plant")
    phone.locator(".group").scroll_into_view_if_needed()
    expect(phone.locator(".tile img")).to_be_visible()

    phone.once("dialog", lambda question: question.accept())
    unfold(phone, "Settings")
    press(phone, "Delete this collection")
    expect(phone.locator(".dropzone")).to_be_visible()
    expect(phone.locator(".batches")).to_have_count(0)


def test_a_collection_that_is_being_unpacked_has_no_grid_yet(page, api, site):
    batch = finished_batch(api, "large.zip", ["torn.jpg"])
    # Put back as an unpacker holds it, since a small zip is through in a moment.
    update = batches.update().where(batches.c.id == batch["id"])
    held = {"status": "running", "sealed": False, "lease": "held", "due": time.time() + 3600}
    site.deployment.database.write(update.values(held))
    page.goto(f"/#/collections/{batch['id']}")
    expect(page.locator(".lead")).to_have_text("Unpacking…")
    expect(page.locator(".filters")).to_be_hidden()
    site.deployment.database.write(update.values(status="done", sealed=True, lease=None))
    expect(rows(page)).to_have_text(["torn.jpg"])


def test_doubtful_rows_have_filters_and_a_label_can_be_confirmed(page, api):
    files = {"a.jpg": IMAGES["willow-1.jpg"], "b.jpg": b"torn"}
    manifest = "path,plant_id,species\na.jpg,7,Salix picta L.\nb.jpg,7,Acer pictum\n"
    upload(page, "mixed.zip", files, manifest)
    for label in ("Conflicting labels (1)", "Lost images (1)"):
        show_reason(page, label)
        expect(rows(page)).to_have_text(["7"])
    open_details(page, "7")
    press(page, "The label is right")
    expect(page.locator(".recorded")).to_contain_text("as on its label")
    assert api.get(shown_url(page)).json()["determination"]["species"] == "Salix picta"


def test_a_very_fast_double_click_makes_one_collection(page, api):
    page.goto("/#/collections")
    choose(page, "Choose a zip", {"once.zip": zip_bytes({"a.jpg": b"a"})})
    start = page.get_by_role("button", name="Upload and identify")
    expect(start).to_be_enabled()
    start.evaluate("(button) => { button.click(); button.click(); }")
    expect(page.locator(".lead")).to_contain_text("Finished")
    assert len(api.get("/v1/batches").json()["items"]) == 1


def test_old_plants_are_found_in_the_history_and_within_a_collection(phone, api):
    for number in range(7):
        post(api, (f"single-{number}.jpg", b"no image"))
    sheet = "Photo,Catalogue number\na.jpg,MPU-0412\nb.jpg,MPU-0977\n"
    upload(phone, "sheets.zip", {"a.jpg": b"a", "b.jpg": b"b"}, sheet)
    expect(rows(phone)).to_have_count(2)
    show(phone, "Named")
    phone.get_by_role("searchbox").fill("mpu-0977")
    expect(rows(phone)).to_have_text(["MPU-0977"])

    phone.goto("/")
    listed = phone.locator(".recent li")
    expect(listed).to_contain_text([f"single-{number}.jpg" for number in range(6, 0, -1)])
    phone.get_by_role("link", name="All your plants").click()
    expect(listed).to_have_count(7)
    phone.get_by_role("searchbox").fill("single-0")
    expect(listed).to_have_count(1)
    phone.reload()
    expect(listed).to_contain_text(["single-0.jpg"])
    assert_accessible(phone)
    phone.get_by_role("searchbox").fill("0412")
    phone.get_by_role("link", name="MPU-0412").click()
    expect(phone.get_by_role("link", name="← Collection")).to_be_visible()


def test_a_file_that_is_no_zip_is_refused(phone):
    phone.goto("/#/collections")
    choose(phone, "Choose a zip", {"oak.jpg": IMAGES["oak-1.jpg"]})
    expect(phone.get_by_role("alert")).to_contain_text("Put the images in a zip first")
    choose(phone, "Choose a zip", {"torn.zip": b"not a zip"})
    press(phone, "Upload and identify")
    expect(phone.get_by_role("alert")).to_contain_text("torn.zip")
    assert_accessible(phone)


def test_a_collection_that_fails_to_unpack_says_why(page, api, site):
    batch = finished_batch(api, "large.zip", ["torn.jpg"])
    # A small zip is checked as it arrives, so only a large one fails this late.
    error = {"code": "invalid_archive", "message": "large.zip was cut short"}
    update = batches.update().where(batches.c.id == batch["id"])
    site.deployment.database.write(update.values(status="failed", error=error))
    page.goto(f"/#/collections/{batch['id']}")
    expect(page.locator("main .notice")).to_contain_text("large.zip was cut short")
    press(page, "Resume")
    expect(page.locator(".lead")).to_have_text("Finished: 1 plant, 1 failed")
    expect(page.locator("main .notice")).to_have_count(0)


def test_html_in_a_collection_shows_as_text(page):
    manifest = f"path,plant_id,species,{MARKUP}\noak.jpg,{MARKUP},{MARKUP},{MARKUP}\n"
    upload(page, f"{MARKUP}.zip", {"oak.jpg": IMAGES["oak-1.jpg"]}, manifest)
    expect_text_only(page, "h1", ".tile > a", ".tile .label")
    rows(page).first.click()
    expect_text_only(page, ".review h1", ".answers")
    page.get_by_role("link", name="Details").click()
    page.get_by_text("From the spreadsheet").click()
    expect_text_only(page, "h1", ".plant p i", "dt", "dd")
    page.get_by_role("link", name="Collections").click()
    expect_text_only(page, ".batches strong")

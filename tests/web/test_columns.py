"""How a spreadsheet will be read is shown, and can be changed, before the work starts."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.api import IDENTIFICATIONS
from tests.support.command import csv_rows
from tests.support.pages import assert_accessible, choose, press, rows
from tests.support.zips import zip_bytes

SHEET = "Photo,Barcode,Espèce,Locality\na.jpg,H-1,Salix picta,River\nb.jpg,H-2,Acer pictum,Park\n"
FILES = {"a.jpg": b"a", "b.jpg": b"b"}


def zipped(sheet, zip64=False):
    file = io.BytesIO()
    with pytest.MonkeyPatch.context() as patch:
        if zip64:
            patch.setattr(zipfile, "ZIP64_LIMIT", 1)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = b"Spring"
            for name, content in {"a.jpg": b"a", "trip/plants.csv": sheet, "b.jpg": b"b"}.items():
                archive.writestr(name, content)
    return file.getvalue()


def test_columns_are_shown_and_changed_before_the_work_starts(phone, api):
    phone.goto("/#/collections")
    choose(phone, "Choose a zip", {"plain.zip": zip_bytes(FILES)})
    expect(phone.locator(".caution")).to_contain_text("no label is checked")
    choose(phone, "Add a spreadsheet", {"plants.csv": SHEET.encode()})
    expect(phone.get_by_label("Image file")).to_have_value("Photo")
    expect(phone.get_by_label("Plant's number")).to_have_value("Barcode")
    expect(phone.locator(".caution")).to_contain_text("No label is checked in plants.csv")
    assert_accessible(phone)

    phone.get_by_label("Name to check").select_option("Espèce")
    expect(phone.get_by_text("Salix picta, Acer pictum")).to_be_visible()
    expect(phone.locator(".caution")).to_have_count(0)
    assert api.get("/v1/batches").json()["items"] == []
    press(phone, "Upload and identify")
    expect(phone.locator(".columns-read")).to_contain_text("“Espèce” as name to check")
    expect(rows(phone)).to_have_text(["H-1", "H-2"])
    labels = {plant["label"] for plant in api.get(IDENTIFICATIONS).json()["items"]}
    assert labels == {"Salix picta", "Acer pictum"}


def test_a_sheet_is_previewed_wherever_it_is_and_however_long(page):
    page.goto("/#/collections")
    choose(page, "Choose a zip", {"odd.zip": zipped("Spring trip\nDatei,Ort\na.jpg,River\n")})
    expect(page.locator("main .failure")).to_contain_text("Choose the columns")
    expect(page.locator("main")).not_to_contain_text("--")
    start = page.get_by_role("button", name="Upload and identify")
    expect(start).to_be_disabled()
    page.get_by_label("Image file").select_option("Datei")
    expect(start).to_be_enabled()
    expect(page.get_by_text("1 image without a row (b.jpg)")).to_be_visible()
    choose(page, "Add a spreadsheet", {"other.csv": b"Photo\nelm.jpg\n"})
    expect(page.locator("main .failure")).to_contain_text("Is this the right sheet?")
    expect(start).to_be_disabled()
    press(page, "Remove other.csv")

    choose(page, "Choose a zip", {"large.zip": zipped(SHEET, zip64=True)})
    expect(page.get_by_label("Image file")).to_have_value("Photo")
    long = "Picture,Espèce\n" + "".join(f"{row}.jpg,{'é' * 300}\n" for row in range(2000))
    for encoding in ("utf-8", "utf-16"):
        choose(page, "Add a spreadsheet", {f"{encoding}.csv": long.encode(encoding)})
        expect(page.get_by_role("heading", name=f"How {encoding}.csv")).to_be_visible()
        expect(page.get_by_text("Only copied to the results: Espèce.")).to_be_visible()

    with page.expect_download() as started:
        page.get_by_role("link", name="example sheet").click()
    example = started.value.path().read_bytes()
    assert csv_rows(example)
    choose(page, "Add a spreadsheet", {"example.csv": example})
    expect(page.get_by_label("Name to check")).to_have_value("Scientific name")

"""Long lists, and sheets that are not plain tables."""

from playwright.sync_api import expect

from tests.support.api import submit
from tests.support.pages import choose, press, rows
from tests.support.zips import zip_bytes

TERMS = "http://rs.tdwg.org/dwc/terms/"
DARWIN_CORE = {
    "meta.xml": f"""<archive xmlns="http://rs.tdwg.org/dwc/text/">
      <core rowType="{TERMS}Occurrence" fieldsTerminatedBy=",">
        <files><location>occurrence.txt</location></files><id index="0"/>
        <field index="1" term="{TERMS}catalogNumber"/>
        <field index="2" term="{TERMS}scientificName"/>
      </core></archive>""",
    "occurrence.txt": "1,H-1,Salix picta\n2,H-2,Acer pictum\n",
}


def test_history_goes_on_to_older_plants(page, api):
    names = [f"{number}.jpg" for number in range(25)]
    for name in names:
        submit(api, (name, b"No image, which costs no encoding."))
    page.goto("/#/history")
    expect(page.get_by_text("The latest 24 plants")).to_be_visible()
    press(page, "Show older ones")
    expect(page.locator(".recent small:first-of-type")).to_have_text(names[::-1])
    expect(page.locator(".recent a").last).to_be_focused()
    expect(page.get_by_role("button", name="Show older ones")).to_have_count(0)


def test_a_darwin_core_archive_serves_as_the_sheet(page):
    page.goto("/#/collections")
    choose(page, "Choose a zip", {"scans.zip": zip_bytes({"H-1.jpg": b"a", "H-2.jpg": b"b"})})
    choose(page, "Add a spreadsheet", {"records.zip": zip_bytes(DARWIN_CORE)})
    expect(page.get_by_label("Name to check")).to_have_value("scientificName")
    press(page, "Upload and identify")
    expect(rows(page)).to_have_text(["H-1", "H-2"])
    expect(page.locator(".label i")).to_have_text(["Salix picta", "Acer pictum"])

"""The blind audit, its charts, the taxonomy and a sheet of determinations, on the page."""

from playwright.sync_api import expect

from tests.support.api import finished, identify, url_of
from tests.support.audits import AUDIT, audit_all, name_blind
from tests.support.batches import submit_batch
from tests.support.pages import (
    MARKUP,
    assert_accessible,
    choose,
    download,
    drawn,
    expect_text_only,
    press,
    set_option,
)


def test_a_drawn_plant_is_named_before_its_answer_shows_and_then_counts(page, api):
    page.goto("/#/audit")
    page.get_by_label("Share of plants").fill("40")
    press(page, "Turn the audit on")
    expect(page.get_by_text("The audit is on, and draws 40%")).to_be_visible()
    set_option(page, "Share of plants", 100)
    expect(page.get_by_text("draws 100%")).to_be_visible()
    assert api.get(AUDIT).json().items() >= {"enabled": True, "share": 1, "waiting": 0}.items()

    willow = ("Salix-picta.tif", drawn("lanceolate", leaf=4, format="TIFF"))
    first, _ = identify(api, willow), identify(api, willow)
    page.goto("/#/history")
    expect(page.get_by_text("In the blind audit")).to_have_count(2)
    expect(page.locator("main")).not_to_contain_text("Salix")
    page.goto(f"/#/plants/{first['id']}")
    expect(page.get_by_alt_text("Image 1 of the plant")).to_be_visible()
    assert "Salix" not in page.content()
    press(page, "Full size of image 1")
    assert download(page, "Save it").suggested_filename == "image-1.tiff"
    assert_accessible(page)

    page.get_by_label("Scientific name").fill("Salix picta")
    press(page, "Record")
    expect(page.get_by_text("The set held it.")).to_be_visible()
    page.get_by_text("Correct this naming").click()
    page.get_by_label("Reason").fill("read the wrong tag")
    page.get_by_label("Scientific name").fill("Bellis perennis")
    press(page, "Record")
    press(page, "Record it as typed")
    expect(page.get_by_text("read the wrong tag")).to_be_visible()
    assert_accessible(page)
    correction = {"species": "Salix picta"}
    api.post(f"{AUDIT}/plants/{first['id']}/corrections", json=correction).raise_for_status()
    press(page, "Next plant")
    expect(page.get_by_label("Scientific name")).to_be_focused()
    press(page, "I cannot tell")
    expect(page.get_by_text("counted apart from the rates")).to_be_visible()

    page.goto("/#/monitoring")
    expect(page.get_by_role("img", name="Coverage by month")).to_be_visible()
    by_model = page.get_by_role("region", name="Figures by model")
    expect(by_model).to_contain_text("1 of 1, promised 95%")
    expect(by_model).to_contain_text("1 skipped, 1 corrected")
    expect(page.get_by_text("too few to tell whether the promise of at least 95%")).to_be_visible()

    batch = finished(api, submit_batch(api, dict([willow]), "path,species\nSalix-picta.tif,Acer a"))
    page.goto(f"/#/collections/{batch['id']}?show=all")
    expect(page.get_by_text("1 plant waits in the blind audit")).to_be_visible()
    expect(page.get_by_text("No plants here, apart from the blind audit.")).to_be_visible()
    assert set(page.locator(".filters b").all_text_contents()) == {"0"}


def test_a_warning_and_the_names_behind_it_fit_a_phone(phone, api):
    audit_all(api)
    for species in ["Acer pictum"] * 7 + [MARKUP]:
        name_blind(api, identify(api, drawn("lanceolate", leaf=4)), species, confirmed=True)
    phone.goto("/#/monitoring")
    expect(phone.get_by_text("The level is not being met")).to_be_visible()
    expect_text_only(phone, ".names")
    assert_accessible(phone)


def test_a_taxonomy_and_then_a_sheet_of_its_ids_are_uploaded(page, api):
    plant = identify(api, drawn("lanceolate", leaf=4), external_id="H-1")
    page.goto("/#/taxonomy")
    choose(page, "Choose a file", {"bad.csv": b"name,id\nSalix nova,1\nAcer novum,1\n"})
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, row 3")
    choose(page, "Choose a file", {"names.csv": b"name;id;synonyms\nSalix nova;41;Salix picta\n"})
    expect(page.get_by_text("Salix picta becomes Salix nova")).to_be_visible()
    assert b"Salix nova,41" in download(page, "Download it").path().read_bytes()
    assert_accessible(page)

    page.get_by_role("link", name="Upload determinations").click()
    choose(page, "Choose a spreadsheet", {"named.csv": b"plant_id,taxon_id\nH-1,41\nH-2,41\n"})
    expect(page.get_by_text("There is no plant H-2.")).to_be_visible()
    assert api.get(url_of(plant)).json()["determination"] is None
    press(page, "Record 1 determination")
    expect(page.get_by_text("Recorded 1 determination")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="H-1").click()
    expect(page.locator(".card.chosen h3 i")).to_have_text("Salix nova")

"""Another species, the decision, and the two options that steer them."""

import shutil

from playwright.sync_api import expect

from tests.released.comparing import RELEASES, kept
from tests.support.api import IDENTIFICATIONS, finished
from tests.support.command import csv_rows
from tests.support.pages import (
    assert_accessible,
    assert_shares_add_up,
    download,
    drawn,
    identify_on,
    rows,
    set_option,
    show,
    unfold,
)
from tests.support.service import run_embedded
from tests.support.zips import zip_bytes


def test_another_species_is_an_entry_and_the_decision_follows_the_options(page, api):
    plant = identify_on(page, api, {"willow.jpg": drawn("lanceolate", leaf=4)})
    page.get_by_text("How sure is this?").click()
    expect(page.get_by_role("group", name="Level")).to_have_accessible_description(
        "How often the set should hold the right answer. Higher makes it longer."
    )
    expect(page.get_by_text("34% of plants are assumed")).to_be_visible()
    expect(page.get_by_text("With too few plants to go on")).to_be_visible()
    (reason,) = plant["result"]["review_reasons"]
    expect(page.locator(".decision")).to_contain_text(reason["message"])
    set_option(page, "Unknown share", 10)
    expect(page.get_by_text("That number was given")).to_be_visible()
    set_option(page, "Error rate", 50)
    expect(page.locator(".decision")).to_contain_text("Accepted as Salix picta")
    expect(page.locator(".verdict")).to_contain_text("At most 50 in 100 answers like this")
    set_option(page, "Unknown share", 0)
    expect(page.locator(".meaning")).to_contain_text("For any other species it is wrong")
    expect(page.locator(".card.other")).to_have_count(0)
    assert_shares_add_up(page)

    set_option(page, "Unknown share", 90)
    set_option(page, "Error rate", 5)
    expect(page.locator(".verdict")).to_contain_text("more likely a species that the model lacks")
    expect(page.locator(".card h3")).to_have_text(["Another species", "Painted willow Salix picta"])
    expect(page.locator(".decision")).to_contain_text("needs a person")
    assert_shares_add_up(page)
    assert_accessible(page)
    page.locator(".card.other").get_by_role("link", name="4 species that the model knows").click()
    expect(page.locator(".species li").first).to_be_in_viewport()


def test_a_collection_settles_its_unknown_share_and_is_cut_again_at_once(page, api):
    leaves = {f"stranger-{plant}.jpg": drawn("ovate", plant) for plant in range(8)}
    leaves |= {f"willow-{plant}.jpg": drawn("lanceolate", plant, 4) for plant in range(2)}
    sent = api.post("/v1/batches", files={"archive": ("hedge.zip", zip_bytes(leaves))})
    batch = finished(api, sent.headers["Location"])
    page.goto(f"/#/collections/{batch['id']}")
    unfold(page, "Settings")
    low, high = (round(100 * end) for end in batch["unknown_share_interval"])
    assumed = f"{batch['unknown_share']:.0%} of plants are assumed"
    expect(page.locator(".estimate")).to_contain_text(assumed)
    expect(page.locator(".estimate")).to_contain_text("from the whole collection")
    set_option(page, "Unknown share", 10)
    expect(page.locator("main .caution")).to_contain_text(f"likely {low}% to {high}%")
    assert_accessible(page)

    expect(page.locator(".acceptance")).to_contain_text("0 of 10 answers accepted")
    set_option(page, "Error rate", 50)
    show(page, "Need no review")
    expect(rows(page)).to_have_text(["willow-0.jpg", "willow-1.jpg"])
    unfold(page, "Other downloads")
    exported = csv_rows(download(page, "Spreadsheet (CSV)").path().read_bytes())
    assert sum(row["decision"] == "accept" for row in exported) == 2
    rows(page).first.click()
    expect(page.locator(".verdict")).to_contain_text("At most 50 in 100")
    page.get_by_role("link", name="← Collection").click()

    unfold(page, "Settings")
    set_option(page, "Unknown share", "")
    for _ in range(2):
        expect(page.get_by_label("Unknown share")).to_have_value("")
        expect(page.locator(".estimate")).to_contain_text(assumed)
        expect(page.locator("main .caution")).to_have_count(0)
        expect(page.get_by_role("link", name="Need no review 0")).to_be_visible()
        expect(page.get_by_text("No plants here.")).to_be_visible()
        page.reload()


def test_what_the_first_release_stored_reads_well(open_page, tmp_path):
    data = shutil.copytree(RELEASES[0] / "data", tmp_path / "data")
    key = kept(RELEASES[0], "service")["keys"]["admin"]
    with run_embedded(["--require-keys"], data_dir=data, webhook_hosts="127.0.0.1") as service:
        with service.connect(key) as api:
            plants = api.get(IDENTIFICATIONS, params={"status": "done"}).json()["items"]
        stored = [each for each in plants if each["result"]["unknown_share"] is None]
        plant = next(each for each in stored if not each["result"]["unfamiliar"])
        page = open_page(key, url=service.url)
        page.goto(f"/#/plants/{plant['id']}")
        expect(page.locator(".decision")).to_contain_text("cannot tell")
        expect(page.get_by_text("Unknown share")).to_have_count(0)
        assert_shares_add_up(page)

        batch_id = next(each["batch_id"] for each in stored if each["batch_id"])
        page.goto(f"/#/collections/{batch_id}")
        unfold(page, "Settings")
        expect(page.get_by_text("so no answer is accepted")).to_be_visible()
        expect(rows(page).first).to_be_visible()
        assert_accessible(page)

import secrets

from playwright.sync_api import expect

from tests.support.pages import PHONE, assert_accessible, press
from tests.support.trained import REAL_FIT_SECONDS, audit, upload_base


def test_an_admin_is_told_how_many_plants_it_takes_and_calibrates_with_one_button(site, open_page):
    base, key = upload_base(site), site.new_key("admin", secrets.token_hex(4))
    api, page = site.connect(key), open_page(key, **PHONE)
    audit(api, range(3))
    page.goto(f"/#/manage/{base}")
    section = page.locator("#calibration")
    expect(section).to_contain_text("It needs 16 more")
    expect(section.get_by_role("button", name="Calibrate")).to_be_disabled()

    audit(api, range(3, 26))
    page.reload()
    press(page, "Calibrate")
    expect(section).to_contain_text("What calibrating changed", timeout=REAL_FIT_SECONDS * 1000)
    assert_accessible(page)
    earlier = api.get("/v1/activations").json()["items"]
    section.get_by_role("button", name="Activate").click()
    press(page, "Activate anyway")
    expect(page.locator(".history li")).to_have_count(len(earlier) + 1)
    page.get_by_role("link", name="Species", exact=True).click()
    expect(page.locator(".facts")).to_contain_text("checked plants of the blind audit")

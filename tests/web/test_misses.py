from playwright.sync_api import expect

from tests.support.api import identify
from tests.support.audits import audit_all
from tests.support.pages import assert_accessible, drawn


def test_monitoring_shows_the_audits_progress_and_only_its_misses(page, api):
    audit_all(api)
    right, wrong, _ = (identify(api, drawn("lanceolate", at, 4)) for at in range(3))
    for plant, species in ((right, "Salix picta"), (wrong, "Acer pictum")):
        api.put(f"/v1/audit/plants/{plant['id']}/naming", json={"species": species})
    page.goto("/#/monitoring")
    expect(page.locator(".audit-progress")).to_contain_text("About 148 more")
    expect(page.locator(".misses i")).to_have_text(["Acer pictum", "Salix picta"])
    expect(page.locator(".misses img")).to_be_visible()
    assert_accessible(page)
    page.locator(".misses a").click()
    page.wait_for_url(f"**/audit/{wrong['id']}")

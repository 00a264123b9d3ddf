from playwright.sync_api import expect

from tests.support.api import identify, listed, url_of
from tests.support.pages import assert_accessible, drawn, press


def test_a_licence_is_given_and_an_observer_is_found_and_erased(page, api):
    first, _ = (identify(api, drawn("lobed", at), observer="A/B & Co") for at in range(2))
    other = identify(api, drawn("lobed"), observer="A")
    page.goto(f"/#/plants/{first['id']}")
    press(page, "Change these")
    page.get_by_label("Licence").fill("whatever")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not recognised")
    page.get_by_label("Licence").fill("cc-by 4.0")
    press(page, "Save")
    expect(page.locator(".particulars")).to_contain_text("CC BY 4.0")
    assert api.get(url_of(first)).json()["licence"] == "CC BY 4.0"

    page.get_by_role("link", name="A/B & Co").click()
    expect(page.locator(".recent li")).to_have_count(2)
    page.once("dialog", lambda question: question.accept())
    press(page, "Erase this observer")
    expect(page.get_by_text("Deleted 2 plants")).to_be_visible()
    expect(page.locator(".recent li")).to_have_count(0)
    assert_accessible(page)
    assert listed(api) == [other["id"]]

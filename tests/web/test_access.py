import re

import pytest
from playwright.sync_api import expect

from leafset_platform.clients.lifecycle import revoke_key
from tests.support.api import leaf, listed
from tests.support.pages import assert_accessible, choose, drawn, identify_on, press


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Use this key")


def test_the_page_needs_no_key_and_carries_a_strict_policy(site):
    with site.connect() as stranger:
        page, script = stranger.get("/"), stranger.get("/static/main.js")
        assert (page.status_code, script.status_code) == (200, 200)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        tag = {"If-None-Match": script.headers["ETag"]}
        assert stranger.get("/static/main.js", headers=tag).status_code == 304


@pytest.mark.parametrize("path", ["absent.js", "shared", "%2e%2e/routes.py", "%00"])
def test_only_the_pages_own_files_are_served(site, path):
    with site.connect() as stranger:
        assert stranger.get(f"/static/{path}").status_code == 404


def test_a_key_is_asked_for_until_it_is_right_and_kept_until_it_is_forgotten(open_page, key):
    page = open_page()
    page.goto("/")
    expect(page.get_by_role("dialog")).to_contain_text("needs a key")
    assert_accessible(page)
    press(page, "Cancel")
    press(page, "Enter a key")
    enter_key(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or has been revoked")
    enter_key(page, f" {key} ")
    expect(page.locator(".dropzone")).to_be_visible()
    page.reload()
    expect(page.locator(".dropzone")).to_be_visible()
    assert_accessible(page)
    assert page.evaluate("localStorage.length") == 0

    press(page, "Forget my key")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_forgetting_a_key_reaches_every_tab_and_what_they_were_sending(open_page, site):
    page = open_page(site.new_key(client="morning-shift"))
    page.goto("/")
    expect(page.get_by_role("banner")).to_contain_text("Signed in as morning-shift")
    other = page.context.new_page()
    other.goto("/")
    expect(other.locator(".dropzone")).to_be_visible()
    other.route("**/v1/identifications?wait=0", lambda route: route.abort(), times=1)
    choose(other, "Choose images", {"private.jpg": b"unsent"})
    expect(other.get_by_role("button", name="Try again")).to_be_visible()

    press(page, "Forget my key")
    expect(other.get_by_role("dialog")).to_contain_text("needs a key")
    page.get_by_label("Remember it").check()
    enter_key(page, site.new_key(client="evening-shift"))
    for tab in (page, other):
        expect(tab.get_by_role("banner")).to_contain_text("Signed in as evening-shift")
        expect(tab.locator(".dropzone")).not_to_contain_text("Try again")


def test_a_key_for_one_tab_is_forgotten_from_another(open_page, key):
    page = open_page()
    tabs = [page, page.context.new_page()]
    for tab in tabs:
        tab.goto("/")
        enter_key(tab, key)
        expect(tab.locator(".dropzone")).to_be_visible()
    press(page, "Forget my key")
    expect(tabs[1].get_by_role("dialog")).to_contain_text("needs a key")


@pytest.mark.parametrize("cancel_first", [False, True], ids=["pending", "offered again"])
@pytest.mark.parametrize("same_client", [False, True], ids=["another client", "same client"])
def test_what_a_revoked_key_left_undone_goes_on_only_for_its_client(
    open_page, site, same_client, cancel_first
):
    first = f"first-{same_client}-{cancel_first}"
    second = first if same_client else f"second-{cancel_first}"
    revoked, following = site.new_key(client=first), site.new_key(client=second)
    page = open_page(revoked)
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
    revoke_key(site.deployment.database, revoked.split("_")[1])
    choose(page, "Choose images", {"private.jpg": drawn("lobed")})
    expect(page.get_by_role("dialog")).to_contain_text("revoked")
    if cancel_first:
        page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
        press(page, "Enter a key")
    enter_key(page, following)

    expect(page.get_by_role("banner")).to_contain_text(f"Signed in as {second}")
    expect(page.locator(".card" if same_client else ".dropzone").first).to_be_visible()
    expect(page.get_by_role("button", name="Enter a key")).to_have_count(0)
    assert len(listed(site.connect(following))) == same_client


def test_a_key_that_may_only_identify_is_offered_nothing_else(open_page, site):
    page = open_page(site.new_key("identify", "visitors"))
    refused = []
    page.on("response", lambda answer: answer.status == 403 and refused.append(answer.url))
    page.goto("/")
    choose(page, "Choose images", {"oak.jpg": drawn("lobed")})
    expect(page.locator(".card").first).to_be_visible()
    expect(page.get_by_role("banner")).to_contain_text("can only identify")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Identify", "Species"])
    expect(page.locator(".portrait img")).to_be_visible()
    expect(page.locator("button:visible:not(.enlarger)")).to_have_text(["Forget my key"])
    assert refused == []

    page.goto("/#/collections")
    press(page, "Use another key")
    enter_key(page, site.new_key("client", "visitors"))
    expect(page.get_by_role("link", name="Manage")).to_be_visible()
    expect(page.locator(".dropzone")).to_be_visible()


def test_on_loopback_the_starter_needs_no_key_and_its_cards_link_to_gbif(open_page, embedded):
    page = open_page(url=embedded.url, color_scheme="dark")
    with embedded.connect() as api:
        plant = identify_on(page, api, {"leaf.jpg": leaf()})
    first = plant["result"]["confidence_set"][0]["species"]
    card = page.locator(".card", has_text=first)
    link = card.get_by_role("link", name=f"{first} on GBIF")
    expect(link).to_have_attribute("href", re.compile(r"^https://www\.gbif\.org/species/\w+"))
    expect(card.get_by_alt_text(f"A typical outline of {first}").first).to_be_visible()
    assert_accessible(page)

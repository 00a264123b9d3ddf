import numpy as np
from playwright.sync_api import expect
from scipy.cluster.hierarchy import leaves_list

from leafset.model.file import load_model
from tests.support.pages import assert_accessible, choose, press, shown_url


def test_the_species_view_leads_with_the_search_and_folds_the_rest_away(phone):
    phone.goto("/")
    phone.get_by_role("link", name="Species", exact=True).click()
    expect(phone.get_by_role("searchbox")).to_be_in_viewport()
    phone.get_by_text("About the model").click()
    one_leaf = phone.locator(".levels tbody tr").first.locator("th, td")
    expect(one_leaf).to_have_text(["1", "20", "yes", "yes", "yes", "no", "95.2%"])
    phone.get_by_role("searchbox").fill("FAGACEAE twin")
    expect(phone.locator(".species i")).to_have_text(["Quercus gemella"])
    assert_accessible(phone)
    phone.locator(".species a").click()
    twin = phone.locator(".look-alikes li").first
    expect(twin.get_by_alt_text("A reference photo of Quercus picta").first).to_be_visible()
    assert_accessible(phone)
    phone.get_by_role("link", name="All species").click()

    starter = load_model()
    phone.get_by_role("combobox").select_option(starter.id)
    press(phone, "Show 50 more")
    expect(phone.locator(".species li")).to_have_count(len(starter.species))
    tree = starter.hierarchy
    sizes = tree.membership[tree.species_count :].sum(axis=1)
    order = leaves_list(np.column_stack([tree.merges, tree.heights, sizes]).astype(float))
    expect(phone.locator(".dendrogram li")).to_have_text([starter.species[i].name for i in order])
    expect(phone.locator(".dendrogram path")).to_have_count(len(tree.merges))


def test_the_search_matches_loosely_and_says_when_a_species_is_not_known(page):
    starter = load_model()
    page.goto(f"/#/model/{starter.id}")
    search, finding = page.get_by_role("searchbox"), page.locator(".finding")
    found = page.locator(".species i")
    for text, genus in [
        ("Platanus × hispanica", "Platanus"),
        ("small-leaved lime", "Tilia"),
        ("Quercus ilex L.", "Quercus ilex"),
    ]:
        search.fill(text)
        expect(finding).to_contain_text(f"The model knows {genus}")
    for text, genus in [
        ("Oak tree", "Quercus"),
        ("walnut trees", "Juglans"),
        ("London plane", "Platanus"),
        ("oaks", "Quercus"),
    ]:
        search.fill(text)
        expect(found).to_have_text([each.name for each in starter.species if each.genus == genus])
    search.fill("Quercus alba")
    expect(finding).to_contain_text("does not know “Quercus alba”")
    expect(found.first).to_contain_text("Quercus")
    assert_accessible(page)
    search.fill("Ginkgoopsis")
    expect(found).to_have_count(0)
    expect(finding).to_contain_text("does not know")


def test_an_open_page_follows_a_rollback(page, api, site, paper_model):
    models = site.deployment.models
    before = models.active_id()
    models.activate(paper_model)
    try:
        page.goto("/")
        expect(page.get_by_role("combobox")).to_have_value(paper_model)
    finally:
        models.roll_back()
    choose(page, "Choose images", {"notes.jpg": b"no image"})
    page.wait_for_url("**/plants/*")
    assert api.get(shown_url(page)).json()["model"] == before


def test_a_paper_model_is_said_to_be_uncalibrated(page, paper_model):
    page.goto("/#/model/paper-2.0?at=about")
    expect(page.get_by_text("No level is calibrated")).to_be_visible()
    expect(page.get_by_text("It cannot tell them from its own")).to_be_visible()
    expect(page.locator(".levels")).to_have_count(0)

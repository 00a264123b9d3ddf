import numpy as np
from playwright.sync_api import expect
from scipy.cluster.hierarchy import leaves_list

from leafset.model.file import load_model
from tests.support.pages import assert_accessible


def test_the_model_view_shows_levels_species_and_tree(phone):
    phone.goto("/")
    phone.get_by_role("link", name="Model", exact=True).click()
    one_leaf = phone.locator(".levels tbody tr").first.locator("th, td")
    expect(one_leaf).to_have_text(["1", "20", "yes", "yes", "yes", "no", "95.2%"])
    phone.get_by_role("searchbox").fill("FAGACEAE twin")
    expect(phone.locator(".species tbody tr:visible i")).to_have_text(["Quercus gemella"])

    starter = load_model()
    phone.get_by_role("combobox").select_option(starter.id)
    expect(phone.locator(".species tbody tr")).to_have_count(len(starter.species))
    tree = starter.hierarchy
    sizes = tree.membership[tree.species_count :].sum(axis=1)
    order = leaves_list(np.column_stack([tree.merges, tree.heights, sizes]).astype(float))
    expect(phone.locator(".dendrogram li")).to_have_text([starter.species[i].name for i in order])
    expect(phone.locator(".dendrogram path")).to_have_count(len(tree.merges))
    assert_accessible(phone)


def test_a_paper_model_is_said_to_be_uncalibrated(page, paper_model):
    page.goto(f"/#/model/{paper_model}")
    expect(page.get_by_text("No level is calibrated")).to_be_visible()
    expect(page.locator(".levels")).to_have_count(0)

import pytest

from leafset.features.extractor import create_extractor
from leafset.imaging.decode import decode_image
from leafset.model.file import load_model, model_to_bytes
from tests.support.api import HeldLeaf, assert_problem, finished, identify, leaf, submit, url_of
from tests.support.models import paper_model, starter_variant
from tests.support.processes import eventually

MODELS = "/v1/models"


@pytest.fixture
def admin(service):
    with service.new_client("admin") as client:
        yield client


def upload(admin, data, **fields):
    return admin.post(MODELS, files={"file": ("trees.leafset", data)}, data=fields)


def test_a_model_shows_its_species_tree_and_calibration(api):
    starter = load_model()
    view = api.get(f"{MODELS}/starter").json()
    assert (view["id"], view["active"], view["is_starter"]) == (starter.id, True, True)
    assert [each["name"] for each in view["species"]] == [each.name for each in starter.species]
    assert view["tree"]["merges"] == starter.hierarchy.merges.tolist()
    assert view["calibration"]["highest_level"] == starter.calibration.highest_level
    by_leaves = {each["leaves"]: each["plants"] for each in view["calibration"]["by_leaves"]}
    assert by_leaves == {count: starter.calibration.plants_with(count) for count in (1, 2, 3, 5)}


def test_switching_and_rolling_back_need_no_restart(admin, tmp_path):
    data = starter_variant("switch")
    created = upload(admin, data, name="switch")
    assert (created.status_code, created.json()["active"]) == (201, False)
    assert upload(admin, data).status_code == 200
    held = HeldLeaf(tmp_path)
    earlier = submit(admin, held.data)
    admin.post(f"{MODELS}/switch/activate")
    held.let_go()
    assert identify(admin, leaf())["result"]["model"] == created.json()["id"]
    assert finished(admin, earlier)["result"]["model"] == load_model().id
    assert admin.post(f"{MODELS}/rollback").json()["name"] == "starter"
    assert identify(admin, leaf())["result"]["model"] == load_model().id
    assert_problem(admin.post(f"{MODELS}/rollback"), 409, "no_earlier_model")


def test_a_model_in_use_cannot_be_removed(admin):
    upload(admin, starter_variant("brief"), name="brief")
    plant = identify(admin, leaf(), model="brief")
    admin.post(f"{MODELS}/brief/activate")
    assert_problem(admin.delete(f"{MODELS}/brief"), 409, "model_in_use", "active")
    admin.post(f"{MODELS}/rollback")
    assert_problem(admin.delete(f"{MODELS}/brief"), 409, "model_in_use", "identifications")
    admin.delete(url_of(plant))
    eventually(lambda: admin.delete(f"{MODELS}/brief").status_code == 204, "the collector")
    assert_problem(admin.get(f"{MODELS}/brief"), 404, "model_not_found")


def test_a_bad_upload_is_refused_and_not_listed(admin):
    before = admin.get(MODELS).json()
    data = starter_variant("damaged")
    for damaged in (b"", leaf(), data[:-100], data[:-100] + bytes(100)):
        response = upload(admin, damaged)
        assert response.status_code == 422
        assert response.json()["detail"].startswith("trees.leafset: ")
    assert_problem(upload(admin, data, name="starter"), 409, "model_name_taken")
    assert admin.get(MODELS).json() == before


def test_reference_pictures_are_served_and_models_are_paged(admin):
    second = load_model().species[1].name
    upload(admin, starter_variant("pictured", {second: (leaf(0), leaf(1))}), name="pictured")
    species = admin.get(f"{MODELS}/pictured").json()["species"]
    assert species[0]["pictures"] == []
    assert [admin.get(url).content for url in species[1]["pictures"]] == [leaf(0), leaf(1)]
    assert_problem(admin.get(f"{MODELS}/pictured/species/0/pictures/0"), 404, "picture_not_found")
    first = admin.get(MODELS, params={"limit": 1}).json()
    rest = admin.get(MODELS, params={"cursor": first["next_cursor"]}).json()
    assert first["items"] + rest["items"] == admin.get(MODELS).json()["items"]


def test_a_model_of_the_papers_recipe_goes_through_the_same_services(stack):
    model = paper_model()
    extractor = create_extractor(model.spec)
    admin = stack.new_client("admin")
    assert upload(admin, model_to_bytes(model)).json()["recipe"] == "paper"
    result = identify(admin, leaf(9), model=model.id)["result"]
    expected = model.conclude([model.weigh(extractor.extract(decode_image(leaf(9))))]).result
    assert [entry["species"] for entry in result["confidence_set"]] == expected.species
    assert result["model"] == model.id


def test_a_stored_model_takes_a_new_name_and_still_answers_to_its_old_one(admin):
    data, other = starter_variant("renamed"), starter_variant("successor")
    model_id = upload(admin, data, name="draft").json()["id"]
    again = upload(admin, data, name="final")
    assert (again.status_code, again.json()["name"]) == (200, "final")
    assert upload(admin, data).json()["name"] == "final"
    assert {admin.get(f"{MODELS}/{name}").json()["id"] for name in ("draft", "final")} == {model_id}
    assert_problem(upload(admin, data, name="starter"), 409, "model_name_taken")
    successor = upload(admin, other, name="draft").json()["id"]
    assert admin.get(f"{MODELS}/draft").json()["id"] == successor


def test_species_are_found_as_people_type_them(embedded):
    page = embedded.new_client("identify")

    def search(text):
        found = page.get(f"{MODELS}/starter/species", params={"q": text}).json()
        return found["match"], {(each["name"], each["kind"]) for each in found["items"]}

    for text, species in {
        "Platanus × hispanica": "Platanus x hispanica",
        "small-leaved lime": "Tilia cordata",
        "Quercus ilex L.": "Quercus ilex",
    }.items():
        assert search(text) == (species, {(species, "exact")})
    oaks = [each.name for each in load_model().species if each.genus == "Quercus"]
    assert search("oaks") == (None, {(name, "partial") for name in oaks})
    assert (
        search("Quercus robur")
        == search("red oak")
        == (None, {(name, "relative") for name in oaks})
    )
    assert search("quer il") == (None, {("Quercus ilex", "partial")})
    assert search("Gingko biloba") == (None, {("Ginkgo biloba", "similar")})
    assert search("Baobab") == search("") == search("?") == (None, set())

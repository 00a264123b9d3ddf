import pytest

import leafset
from tests.released.comparing import differences, kept
from tests.released.questions import RECIPES, ask_model


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_released_model_gives_the_answers_that_it_gave(release, recipe):
    then, now = kept(release, "models")[recipe], ask_model(release, recipe)
    assert differences(then, now, recomputed=True) == []
    columns = list(then["csv"][0])
    assert [name for name in now["csv"][0] if name in columns] == columns


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_released_model_keeps_its_id_when_it_is_saved_again(release, recipe, tmp_path):
    leafset.save_model(leafset.load_model(release / f"{recipe}.leafset"), tmp_path / "again")
    assert leafset.load_model(tmp_path / "again").id == kept(release, "models")[recipe]["model"][0]


def test_a_result_that_a_program_kept_is_read_whole(release):
    then = kept(release, "models")["default"]["marked"]
    assert differences(then, leafset.Result.from_dict(then).to_dict()) == []


def test_the_comparison_allows_additions_and_nothing_else():
    then = {"set": [{"species": "a", "probability": 0.5}], "needs_review": False}
    assert differences(then, {**then, "needs_review": True, "decision": "review"}) == []
    for changed in ([], [{"species": "a"}], [{"species": "a", "probability": 0.51}]):
        assert differences(then, {**then, "set": changed})
    assert differences({"needs_review": True}, {"needs_review": False})

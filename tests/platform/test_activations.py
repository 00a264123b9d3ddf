import pytest

from leafset_platform.errors import Conflict
from leafset_platform.models.activations import Activation, Histories

STARTED = Histories({None: (Activation("starter", "1"),)})
BOTH_CHOSE = STARTED.activating("of-a", ["a"]).activating("of-b", ["b"])


def active(histories):
    """For two clients that choose, and one that never does."""
    return [histories.of(client)[-1].model_id for client in "abc"]


def test_a_client_changes_only_its_own_model():
    assert active(BOTH_CHOSE) == ["of-a", "of-b", "starter"]
    assert BOTH_CHOSE.activating("of-a", ["a"]) == BOTH_CHOSE
    assert active(BOTH_CHOSE.rolled_back("a")) == ["starter", "of-b", "starter"]
    with pytest.raises(Conflict, match="no other model"):
        BOTH_CHOSE.rolled_back("c")


def test_the_common_model_is_for_the_clients_that_chose_none():
    assert active(BOTH_CHOSE.activating("trees", [None], "2")) == ["of-a", "of-b", "trees"]
    chosen = BOTH_CHOSE.activating("starter", ["c"]).rolled_back("a")
    assert active(chosen.activating("trees", [None], "2")) == ["trees", "of-b", "starter"]


def test_a_client_goes_back_on_the_operators_change_for_itself_alone():
    back = STARTED.activating("trees", [None], "2").rolled_back("a")
    assert active(back) == ["starter", "trees", "trees"]


def test_the_operator_undoes_its_own_commands_and_no_clients_choice():
    for_all = BOTH_CHOSE.activating("trees", [None, "a", "b"], "2")
    assert for_all.rolled_back(*for_all.last_commanded()) == BOTH_CHOSE
    later = for_all.activating("for-c", ["c"], "3").activating("again", ["a"])
    assert later.last_commanded() == ["c"]
    assert later.rolled_back("c").last_commanded() == [None, "b"]
    assert BOTH_CHOSE.last_commanded() == []


def test_a_rollback_changes_the_model_although_the_one_between_was_removed():
    histories = Histories({None: tuple(map(Activation, ["starter", "trees", "trees"]))})
    assert active(histories.rolled_back(None)) == ["starter"] * 3

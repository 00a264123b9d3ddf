from collections import Counter

import pytest

from leafset.errors import OptionError
from leafset.fetching.criteria import Criteria, chosen_licences
from leafset.fetching.photos import Photo
from leafset.fetching.plan import Held, planned
from tests.support.exports import NOWHERE


def photo(number, observer="", north=0.0, record=None, species="Quercus picta"):
    place = {"latitude": str(10 + north), "longitude": "20"}
    address = f"{NOWHERE}/{number}.jpg"
    return Photo(species, str(record or number), observer, image_url=address, **place)


def taken(photos, most, held=()):
    with planned(photos, Criteria(most), [Held(x.species, x.image_url) for x in held]) as plan:
        shares = plan.shares.values()
        return [plan.photo(each, turn + 1) for each in shares for turn in range(each.wanted)]


def test_every_observer_has_a_turn_before_a_prolific_one_has_two():
    flood = [photo(n, "prolific", north=n / 4) for n in range(200)]
    others = [photo(200 + n, f"rare{n}") for n in range(7)]
    counts = Counter(each.observer for each in taken(flood + others, 10))
    assert (len(counts), counts["prolific"]) == (8, 3)


def test_far_places_come_before_a_crowded_town():
    town = [photo(n, f"user{n}", north=n / 10_000) for n in range(200)]
    country = [photo(200 + n, f"walker{n}", north=1 + n) for n in range(4)]
    assert sum(each.observer.startswith("walker") for each in taken(town + country, 5)) == 4


def test_new_trees_come_before_one_that_is_observed_again_and_again():
    one_tree = [photo(n, "faithful") for n in range(100)]
    roaming = [photo(100 + n, "roaming", north=n / 50) for n in range(9)]
    assert Counter(each.observer for each in taken(one_tree + roaming, 10))["faithful"] == 1


def test_a_record_gives_its_second_photo_only_after_all_have_given_their_first():
    photos = [photo(10 * record + n, record=record) for record in (1, 2, 3) for n in range(4)]
    assert {each.image_url[-5:] for each in taken(photos, 3)} == {"0.jpg"}
    assert Counter(each.plant_id for each in taken(photos, 6)) == {"1": 2, "2": 2, "3": 2}


def test_neither_the_order_of_rows_nor_an_earlier_fetch_changes_the_choice():
    photos = [photo(n, f"user{n % 7}", north=n % 11 / 10) for n in range(120)]
    five, twenty = taken(photos, 5), taken(photos[::-1], 20)
    assert five + taken(photos, 20, held=five) == twenty
    assert taken(photos, 5, held=twenty) == []


def test_spellings_and_varieties_share_their_species_limit():
    names = ["Quercus picta", "quercus picta L.", "Quercus picta var. nana", "Quercus picta nana"]
    photos = [photo(n, species=name) for n, name in enumerate([*names, "Salix picta"])]
    assert Counter(each.species[0].upper() for each in taken(photos, 2)) == {"Q": 2, "S": 1}


def test_a_list_of_licences_may_be_typed_in_several_ways():
    for text in ("CC0,CC-BY", "cc0, cc by 4.0,", "CC0_1_0;CC_BY_4_0", "cc0 cc-by"):
        assert chosen_licences(text) == {"CC0", "CC BY"}
    assert chosen_licences("Any") is None
    for text in ("CC0,MIT", " "):
        with pytest.raises(OptionError, match="give a list such as"):
            chosen_licences(text)

from dataclasses import replace

import numpy as np
import pytest

from leafset.observations.observation import Observation
from leafset.options import Options
from leafset.training.fit import TrainingLeaves
from leafset.training.grouping import group_records
from tests.support.simulation import Flora

PARK = Observation(48.85, 2.35, observer="walker")
NEXT_TREE = replace(PARK, latitude=48.8505)
ACROSS_TOWN = replace(PARK, latitude=48.87)


def groups(*observations, labels="aaaa", ids="1234", **options):
    count = len(observations)
    features = [leaf for index in range(count) for leaf in Flora(seed=index).plant(0, 1)]
    leaves = TrainingLeaves(features, labels[:count], ids[:count], observations)
    return group_records(leaves, **options).tolist()


@pytest.mark.parametrize(
    ("second", "together"),
    [
        (PARK, True),
        (NEXT_TREE, True),
        (replace(NEXT_TREE, observer=" Walker "), True),
        (replace(PARK, observer="runner"), False),
        (ACROSS_TOWN, False),
        (replace(ACROSS_TOWN, uncertainty=28_000), True),
        (Observation(observer="walker"), False),
    ],
)
def test_records_by_one_observer_at_one_place_are_one_plant(second, together):
    assert groups(PARK, second) == ([0, 0] if together else [0, 1])


def test_species_ids_and_the_date_line():
    assert groups(PARK, PARK, labels="ab") == [0, 1]
    assert groups(PARK, ACROSS_TOWN, replace(ACROSS_TOWN), ids="112") == [0, 0, 0]
    assert groups(*(Observation(-16.8, east, observer="a") for east in (180, -179.9999))) == [0, 0]


def test_trusted_ids_stay_apart_and_records_without_one_are_still_grouped():
    assert groups(PARK, PARK, PARK, PARK, ids=["1", "2", None, None], trust_ids=True) == [
        0,
        1,
        2,
        2,
    ]


def test_without_observers_a_place_joins_ids_unless_they_hold_as_much_as_plants_do():
    park = replace(PARK, observer=None)
    assert groups(park, park) == [0, 0]
    assert groups(*[park] * 10, labels="a" * 10, ids="1111122222") == [0] * 5 + [1] * 5


def test_an_observers_withheld_places_are_one_only_beside_stated_ones():
    hidden = Observation(observer="walker")
    assert groups(hidden, hidden) == [0, 1]
    places = [replace(PARK, latitude=north) for north in (1, 2, 3)]
    assert groups(hidden, hidden, *places, labels="aaaaa", ids="12345") == [0, 0, 1, 2, 3]


def test_near_identical_images_are_one_plant_whatever_their_ids():
    leaves = Flora().collect(plants=3, leaves=2)
    copy = replace(leaves.features[0], vector=leaves.features[0].vector + 0.01)
    leaves = TrainingLeaves(
        [*leaves.features, copy], [*leaves.labels, leaves.labels[0]], [*leaves.plant_ids, "new"]
    )
    found = group_records(leaves, trust_ids=True)
    assert found[-1] == found[0]
    assert len(set(found)) == 3 * Flora().species


def test_the_level_holds_when_every_image_is_an_observation_of_its_own():
    flora = Flora(plant_spread=1.3)
    trees = flora.collect(plants=6, leaves=4)
    spots = {tree: number / 100 for number, tree in enumerate(dict.fromkeys(trees.plant_ids))}
    records = replace(trees, plant_ids=[str(at) for at in range(len(trees.labels))])
    located = replace(
        records, observations=[Observation(spots[x], 0, observer="a") for x in trees.plant_ids]
    )
    new = [(flora.name(i), flora.plant(i, 1)[0]) for i in np.arange(360) % flora.species]

    def coverage(model):
        known = Options(unknown_share=0)
        return np.mean(
            [x in model.conclude([model.weigh(f)], known).result.species for x, f in new]
        )

    grouped = flora.fit(located).model
    assert grouped.calibration.plants == 72
    assert coverage(grouped) > 0.92
    assert coverage(flora.fit(records).model) < 0.8


def test_a_photos_own_place_joins_images_without_ids_except_at_a_desk():
    park, town, home = (Observation(north, 2.35, from_photo=("place",)) for north in (47, 48, 49))
    assert groups(park, park, town, home, ids=[None] * 4) == [0, 0, 1, 2]
    assert groups(park, park, town, home) == [0, 1, 2, 3]
    assert groups(home, home, home, park, ids=[None] * 4) == [0, 1, 2, 3]

from leafset_platform.plants.listing import Selection, read_page
from tests.support.plants import accept


def test_a_page_ends_early_at_its_limit_of_leaves_and_skips_no_plant(deployment):
    for size in (2, 2, 5, 1):
        client_id = accept(deployment, *[b"leaf"] * size, metadata={"size": size}).client_id
    pages, cursor = [], None
    while cursor or not pages:
        found, cursor = read_page(
            deployment.database, Selection(client_id=client_id), cursor, 3, max_leaves=4
        )
        pages.append([(len(plant.leaves), plant.metadata["size"]) for plant in found])
    assert pages == [[(2, 2), (2, 2)], [(5, 5)], [(1, 1)]]

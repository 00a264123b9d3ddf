import re
from dataclasses import replace

import pytest
import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.indexed import RANKS, STATE
from leafset_platform.plants import walking
from leafset_platform.plants.finding import PlantFinder
from leafset_platform.plants.listing import Selection, among_first_species, read_page
from leafset_platform.plants.review import Standing
from tests.support.plants import accept
from tests.support.varied import BATCHES, store_varied_plants

ORDERS = ("newest", "oldest", *RANKS)
FILTERS = (
    {},
    {"needs_review": False, "determined": False, "status": "done"},
    {"reason": "unfamiliar", "without_audit_pending": True},
    {"in_batch": False},
    {"status": "running"},
    {"q": "7", "decision": "accept"},
    {"q": "nowhere"},
    {"observer": "Ann"},
    {"external_id": "H-3"},
    {"group": 2},
)


@pytest.fixture
def short_steps(monkeypatch):
    for name, value in {"FIRST_STEP": 4, "_MOST_CANDIDATES": 12, "SECONDS": 0}.items():
        monkeypatch.setattr(walking, name, value)


def with_taxon(database, selection, name):
    meaning = among_first_species(database, selection, name, Taxonomy(()))
    return replace(selection, taxon_sought=meaning)


def test_short_steps_give_every_match_once_and_in_order(deployment, short_steps):
    database, client_id = deployment.database, store_varied_plants(deployment, 120)
    selections = [Selection(client_id=client_id, **filters) for filters in FILTERS]
    selections.append(with_taxon(database, selections[0], "Quercus"))
    found = 0
    for number, selection in enumerate(selections):
        for turn, order in enumerate(ORDERS, number):
            chosen = replace(selection, order=order, batch_id=(None, BATCHES[1])[turn % 2])
            query = sa.select(RANKS.get(order, sa.literal(0)), plants.c.id)
            rows = sorted(map(tuple, database.read(query.where(*chosen.conditions()))))
            expected = [row[1] for row in (rows[::-1] if order == "newest" else rows)]
            walked = [each for ids in chosen.route().all_ids(database, 9) for each in ids]
            assert walked == expected, chosen
            found += len(walked)
    assert found > 500


def test_a_page_that_ran_out_of_time_says_where_to_go_on(deployment, short_steps):
    client_id = store_varied_plants(deployment, 120)
    for order in ("oldest", "label_rank"):
        selection = Selection(client_id=client_id, q="plant-119", order=order)
        pages, cursor = [], None
        while cursor or not pages:
            found, cursor = read_page(deployment.database, selection, cursor, 2)
            pages.append([plant.external_id for plant in found])
        assert [page for page in pages if page] == [["H-39"]]
        assert len(pages) > 1
    stranger = Selection(client_id=accept(deployment, b"x", client="other").client_id, q="a")
    assert read_page(deployment.database, replace(stranger, batch_id=BATCHES[0]), None, 2) == (
        [],
        None,
    )


def test_each_order_and_narrowing_follows_its_index(deployment, short_steps):
    database, client_id = deployment.database, store_varied_plants(deployment, 120)
    plans = []

    def explain(connection, cursor, statement, parameters, *_):
        if statement.startswith(("SELECT", "WITH")):
            asking = "EXPLAIN QUERY PLAN" if database.is_sqlite else "EXPLAIN"
            plans.extend(row[-1] for row in cursor.execute(f"{asking} {statement}", parameters))

    def indexes_of(selection):
        plans.clear()
        read_page(database, selection, None, 3)
        assert not [line for line in plans if re.search(r"(SCAN|Seq Scan on) plants\b", line)]
        if database.is_sqlite:
            by_expression = (x for x in plans if re.search("_by_|_state|_species|_observer", x))
            assert all("<expr>" in line for line in by_expression), plans
            assert not re.search(r"_by_[^|]*\|USE TEMP", "|".join(plans))
        return set(re.findall(r"ix_plants_(\w+)", " ".join(plans)))

    everything = Selection(client_id=client_id)
    oaks = with_taxon(database, everything, "Quercus ilex")
    sa.event.listen(database.engine, "before_cursor_execute", explain)
    for order in ORDERS:
        own, in_batch = (
            (f"by_{order}", f"batch_by_{order}") if order in RANKS else ("client", "batch")
        )
        assert indexes_of(replace(everything, order=order)) == {own}
        assert indexes_of(replace(everything, order=order, batch_id=BATCHES[0])) == {in_batch}
    for index, selection in {
        "state": replace(everything, reason="unfamiliar"),
        "observer": replace(everything, observer="Ann"),
        "external": replace(everything, external_id="H-3"),
        "group_number": replace(everything, group=2),
        "species": oaks,
    }.items():
        assert indexes_of(selection) == {"client", index}
    plans.clear()
    finder = PlantFinder(database, client_id, None, {"h-3"}, {"SCAN-É3.JPG", "scan-É4.jpg"})
    assert (len(finder.find("h-3", None)), len(finder.find(None, "scan-É4.JPG"))) == (3, 1)
    assert {"ix_plants_any_case", "ix_leaves_file_name"} <= set(" ".join(plans).split())


def test_the_state_holds_every_column_that_a_review_reads():
    standing = Standing()
    asked = sa.and_(standing.label_to_confirm, *standing.reasons.values())
    assert set(re.findall(r"plants\.(\w+)", str(asked))) <= set(re.findall(r"\w+", str(STATE)))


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

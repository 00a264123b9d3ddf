"""How a client's taxonomy is kept."""

import gc
import json
import weakref
from datetime import timedelta

import pytest

from leafset.names.resolver import resolver_for
from leafset.names.species import Species
from leafset.names.taxonomy import Taxon
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import now
from leafset_platform.db.tables.taxonomy_tables import taxonomies, taxonomy_pieces
from leafset_platform.provisioning import migrate
from leafset_platform.taxonomy import lifecycle
from leafset_platform.taxonomy.records import OPEN_TAXONOMIES, taxonomy_of, taxonomy_state
from tests.support.taxonomies import store_taxa

ARIA = Taxon("Aria edulis", "7", ("Sorbus aria",))


@pytest.fixture
def client_id(deployment, monkeypatch):
    monkeypatch.setattr(lifecycle, "_PIECE_BYTES", 10_000)
    return ensure_client(deployment.database, "herbarium")


def stored_files(database):
    return {piece.file_id for piece in database.read(taxonomy_pieces.select())}


def test_a_replaced_one_serves_whoever_holds_it_and_then_leaves_nothing(deployment, client_id):
    database = deployment.database
    store_taxa(deployment, client_id, [ARIA])
    OPEN_TAXONOMIES.forget(client_id)
    old = taxonomy_of(database, client_id)
    assert resolver_for((Species("Sorbus aria"),), old).resolve("Aria edulis").species
    store_taxa(deployment, client_id, [Taxon("Bellis perennis")])
    assert (old.with_id("7"), taxonomy_of(database, client_id).with_id("7")) == (ARIA, None)
    assert len(stored_files(database)) == 1

    indexes = [weakref.ref(each._index) for each in (old, taxonomy_of(database, client_id))]
    gc.disable()
    try:
        del old
        lifecycle.delete_taxonomy(deployment, client_id)
        assert [index() for index in indexes] == [None, None]
    finally:
        gc.enable()
    assert not stored_files(database)


def test_the_same_taxa_again_change_nothing(deployment, client_id):
    store_taxa(deployment, client_id, [ARIA])
    state = taxonomy_state(deployment.database, client_id)
    store_taxa(deployment, client_id, [ARIA])
    assert taxonomy_state(deployment.database, client_id) == state


def test_an_upload_that_was_cut_short_changes_nothing_and_is_collected(
    deployment, client_id, monkeypatch
):
    database = deployment.database
    store_taxa(deployment, client_id, [ARIA])
    kept = stored_files(database)
    monkeypatch.setattr(lifecycle, "_change", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store_taxa(deployment, client_id, [Taxon("Bellis perennis")])
    lifecycle.collect_unused_pieces(database)
    assert len(stored_files(database)) == 2
    monkeypatch.setattr(lifecycle, "_PIECE_GRACE", timedelta(seconds=-1))
    lifecycle.collect_unused_pieces(database)
    assert (stored_files(database), taxonomy_of(database, client_id).taxa(0, 5)) == (kept, [ARIA])


def test_one_that_an_earlier_release_stored_is_indexed_under_its_version(deployment, client_id):
    database = deployment.database
    taxa = [{"name": "Aria edulis", "taxon_id": "7", "synonyms": ["Sorbus aria"]}]
    row = {"version": "abc", "updated_at": now(), "taxa": json.dumps(taxa).encode()}
    database.write(taxonomies.insert().values(client_id=client_id, **row))
    migrate(database)
    taxonomy = taxonomy_of(database, client_id)
    assert (taxonomy.version, taxonomy.find("Sorbus aria L.")) == ("abc", ARIA)
    assert not taxonomy_state(database, client_id).rechecking

"""Stores a taxonomy without the gateway."""

from leafset.names.taxonomy import write_taxonomy
from leafset_platform.storage.scratch import scratch_folder
from leafset_platform.taxonomy.lifecycle import store_taxonomy


def store_taxa(deployment, client_id, taxa):
    with scratch_folder() as folder:
        write_taxonomy(index := folder / "index", taxa)
        store_taxonomy(deployment, client_id, index)

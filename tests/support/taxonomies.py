"""Stores a taxonomy without the gateway."""

import tempfile
from pathlib import Path

from leafset.names.taxonomy import write_taxonomy
from leafset_platform.taxonomy.lifecycle import store_taxonomy


def store_taxa(deployment, client_id, taxa):
    with tempfile.TemporaryDirectory() as folder:
        write_taxonomy(index := Path(folder, "index"), taxa)
        store_taxonomy(deployment, client_id, index)
